"""No score on real footage falls below what docs/motion.md and docs/evaluation.md report."""

import json
import os
from pathlib import Path

import pytest

from bench.events import DETECTORS
from bench.visits import labelled_clips, score_clips
from tests.support.daemon import edge_motion

# Found, prompt, covered; and at most: false, idle ON.
FLOORS = {
    "fusion": (28, 28, 0.955, 0, 0.005),
    "stcs-ldp": (28, 27, 0.95, 1, 0.02),
    "cpb": (28, 27, 0.92, 1, 0.02),
}


def folder(variable):
    if variable not in os.environ:
        pytest.skip(f"needs {variable}")
    return Path(os.environ[variable])


def test_visits_in_the_real_clips():
    scores = score_clips(labelled_clips([folder("EDGE_MOTION_VISITS")]), DETECTORS)
    for name, (found, prompt, covered, false, idle_on) in FLOORS.items():
        score = scores[name]
        assert score.found >= found and score.prompt >= prompt, (name, score)
        assert score.covered >= covered, (name, score)
        assert score.false <= false and score.idle_on <= idle_on, (name, score)


def test_the_lobby_and_the_waving_tree():
    scores = score_clips(labelled_clips([folder("EDGE_MOTION_CLIPS")]), DETECTORS)
    for name, false in {"fusion": 0, "stcs-ldp": 1, "cpb": 0}.items():
        assert scores[name].prompt == 6 and scores[name].false <= false, (name, scores[name])


@pytest.mark.parametrize(
    ("detector", "part", "least"),
    [("fusion", "", 0.865), ("stcs-ldp", "illumination", 0.41), ("cpb", "illumination", 0.48)],
)
def test_masks(detector, part, least):
    footage = folder("EDGE_MOTION_FOOTAGE") / part
    report = json.loads(edge_motion("eval", "--json", "--detector", detector, footage).stdout)
    assert report["methods"][detector]["mean_of_sequences"]["f_measure"] >= least
