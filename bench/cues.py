"""What each cue is worth: the scores with it turned off, as a Markdown table.

Run from the clone: .venv/bin/python -m bench.cues FOLDER...

The clips are labelled as for bench.events.
"""

from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from bench.visits import labelled_clips, score_clips, table
from edge.config.model import Camera
from edge.detectors.fusion import Fusion
from edge.objects.tuning import Tuning
from edge.pipeline import Pipeline

OFF = {
    "growth": {"growth": 0},
    "bulk": {"bulk": 0},
    "fidgeting": {"fidget_s": 0},
    "the allowance for sway": {"sway": 0},
    "a second frame": {"stark": 0},
    "crowd": {"crowd": 0},
    "gaps": {"gaps": 0},
    "clutter": {"clutter": 0},
    "restless areas": {"unrest": 0},
    "texture": {"texture": 0},
    "glow": {"glow": 0},
    "turmoil": {"turmoil": 0},
}


class NoMask(Fusion):
    def _apply(self, frame, elapsed_s):
        return np.zeros(frame.y.shape, np.uint8)


class NoHolds(Fusion):
    def hold(self, boxes):
        """It learns objects like anything else."""


def with_detector(kind: type[Fusion], camera: Camera) -> Pipeline:
    return Pipeline(camera, kind(camera.fusion, camera.analysis_fps))


SENSORS = {
    "everything": Pipeline,
    "no mask": partial(with_detector, NoMask),
    "no holds on the detector": partial(with_detector, NoHolds),
    **{f"without {cue}": partial(Pipeline, tuning=Tuning(**off)) for cue, off in OFF.items()},
}


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    cv2.setNumThreads(0)
    clips = tqdm(labelled_clips(folders), unit="clip", disable=None, leave=False)
    click.echo(table("cues", score_clips(clips, SENSORS)))


if __name__ == "__main__":
    main()
