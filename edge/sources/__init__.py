"""Cameras, streams, files and image folders, as timestamped frames."""

from importlib import import_module

from edge.config.addresses import shown
from edge.config.model import Camera
from edge.errors import SourceError
from edge.sources.base import Source
from edge.sources.tap import Tap
from edge.sources.timing import LiveClock

__all__ = ["Source", "open_source"]

# Imported on use, since each brings its own large library.
_CLASSES = {
    "file": "VideoFile",
    "folder": "ImageFolder",
    "jetson": "JetsonCamera",
    "picamera": "PiCamera",
    "stream": "NetworkStream",
    "usb": "UsbCamera",
}


def open_source(camera: Camera, tap: Tap | None = None, clock: LiveClock | None = None) -> Source:
    """A camera's source, for a `with` block. One `clock` keeps time across several openings."""
    kind = camera.kind
    try:
        source: type[Source] = getattr(import_module(f"{__name__}.{kind}"), _CLASSES[kind])
    except ImportError as error:
        # On a Pi 1 or first Zero, Bookworm's own PyAV is too old for streams and videos.
        raise SourceError(
            f"{shown(camera.source)}: its library is missing or too old ({error}); "
            "upgrade the system, then install edge-motion again"
        ) from None
    return source(camera, tap, clock or LiveClock())
