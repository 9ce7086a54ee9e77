"""install.sh runs this before it switches to a new version: `python -m ... [CONFIG]`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import get_args

import numpy as np

import edge
from edge.checkup.camera import check_numpy
from edge.config.load import load_config
from edge.config.model import DetectorName
from edge.errors import EdgeMotionError
from edge.sources import open_source

# Between them they load every library, some of which the daemon would load only much later.
_MODULES = ("av", "edge.daemon.service", "edge.web.server", "edge.config.rewrite", "edge.replay")


def main(config: str | None = None) -> None:
    for module in _MODULES:
        import_module(module)
    frames = np.random.default_rng(0).integers(0, 256, (8, 48, 64), np.uint8)
    for name in get_args(DetectorName):
        detector = edge.create_detector(name)
        detector.fit(frames)
        detector.apply(frames[0])
    try:
        cameras = load_config(Path(config) if config else None).cameras.values()
    except EdgeMotionError as error:
        sys.exit(f"the new version cannot use the config: {error}")
    for camera in cameras:
        open_source(camera)  # loads its code; only a `with` block would touch the camera
    numpy = check_numpy(pi_camera_used=any(camera.kind == "picamera" for camera in cameras))
    if numpy.verdict != "ok":
        print(numpy, file=sys.stderr)
    sys.exit(numpy.failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
