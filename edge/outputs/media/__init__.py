"""Snapshots and clips of events."""

from edge.outputs.media.recorder import Recorder
from edge.outputs.media.store import MediaStore

__all__ = ["MediaStore", "Recorder"]
