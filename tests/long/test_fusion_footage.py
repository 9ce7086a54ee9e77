"""The figures of docs/evaluation.md, on the eight sequences in EDGE_MOTION_FOOTAGE."""

import json
import os
import subprocess
import sys

import pytest

# F of MOG2 and KNN, measured apart from this project's code.
BASELINES = {
    "baseline/highway": (0.777, 0.876),
    "baseline/office": (0.351, 0.541),
    "baseline/pedestrians": (0.868, 0.875),
    "busyStart/CaVignal": (0.634, 0.535),
    "busyStart/HighwayI": (0.464, 0.626),
    "cameraJitter/traffic": (0.621, 0.670),
    "dynamicBackground/canoe": (0.865, 0.947),
    "illumination/pets2001": (0.392, 0.317),
}


@pytest.mark.skipif("EDGE_MOTION_FOOTAGE" not in os.environ, reason="needs EDGE_MOTION_FOOTAGE")
def test_fusion_beats_baselines_that_match_their_reference():
    folders = [f"{os.environ['EDGE_MOTION_FOOTAGE']}/{name}" for name in BASELINES]
    command = [sys.executable, "-m", "edge", "eval", "--json", "--baseline=mog2", "--baseline=knn"]
    methods = json.loads(subprocess.check_output([*command, *folders]))["methods"]
    for name, reference in BASELINES.items():
        fusion, mog2, knn = (scores["sequences"][name]["f_measure"] for scores in methods.values())
        print(f"{name:26} fusion {fusion:.3f}  MOG2 {mog2:.3f}  KNN {knn:.3f}")
        assert (mog2, knn) == pytest.approx(reference, abs=0.005)
        assert fusion > mog2
    assert methods["fusion"]["mean_of_sequences"]["f_measure"] >= 0.82
