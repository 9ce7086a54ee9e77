"""Whether a camera gives frames, and whether the Pi camera's library can load."""

import queue
import threading
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np

from edge.checkup.finding import Finding
from edge.config.addresses import shown
from edge.config.model import Camera
from edge.errors import EdgeMotionError, SourceError
from edge.sources import open_source
from edge.sources.find import find_cameras
from edge.sources.picamera import import_picamera2

# Longer than any source's own timeouts, so it catches only a driver that never returns.
DEADLINE_S = 60.0
_FRAMES = 3


def is_exclusive(camera: Camera) -> bool:
    """Whether only one program at a time can open it."""
    return camera.kind in ("picamera", "jetson", "usb")


def check_camera(key: str, camera: Camera) -> Finding:
    subject, source = f"camera {key}", shown(camera.source)
    outcome: queue.SimpleQueue[tuple[int, int] | Exception] = queue.SimpleQueue()

    def capture() -> None:
        try:
            with open_source(camera) as opened:
                if not list(islice(opened.frames(), _FRAMES)):
                    raise EdgeMotionError(f"{source} gives no frames; check the source")
            outcome.put(opened.size)
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=capture, daemon=True).start()
    try:
        result = outcome.get(timeout=DEADLINE_S)
    except queue.Empty:
        return Finding("FAILED", subject, f"{source} hangs; check its cable and power, then reboot")
    if isinstance(result, EdgeMotionError):
        return Finding("FAILED", subject, str(result))
    if isinstance(result, Exception):
        raise result
    return Finding("ok", subject, f"{source} gives {result[0]}x{result[1]} frames")


def list_cameras() -> Iterator[Finding]:
    found = [f"{camera.source} ({camera.label})" for camera in find_cameras()]
    for text in found or ["no Pi, Jetson or USB camera"]:
        yield Finding("note", "attached", text)


def check_numpy(*, pi_camera_used: bool) -> Finding:
    """apt builds picamera2's compiled parts for apt's numpy, and pip's numpy breaks them."""
    if find_spec("picamera2") is None:
        return Finding("ok", "numpy", f"{np.__version__}, with no picamera2 to clash with")
    try:
        import_picamera2()
    except SourceError as error:
        text = f"{np.__version__} in {Path(np.__file__).parents[1]}: {error}"
        return Finding("FAILED" if pi_camera_used else "warning", "numpy", text)
    return Finding("ok", "numpy", f"{np.__version__} works with picamera2")
