"""A motion detector for small ARM boards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.detectors import create_detector
    from edge.replay import scan

__all__ = ["create_detector", "scan"]

_HOMES = {"create_detector": "edge.detectors", "scan": "edge.replay"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `edge-motion --help` imports no NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
