"""From frames to foreground masks."""

from importlib import import_module
from typing import Any

from edge.config.load import parse_parameters
from edge.config.model import Camera, DetectorName
from edge.detectors.base import Detector

# Each is imported on first use, so a daemon loads only the kernels that it runs.
_CLASSES = {
    "fusion": ("edge.detectors.fusion", "Fusion"),
    "stcs-ldp": ("edge.detectors.stcs_ldp", "StcsLdp"),
    "cpb": ("edge.detectors.cpb", "Cpb"),
}


def create_detector(name: DetectorName = "fusion", fps: float = 25, **parameters: Any) -> Detector:
    """Make a detector. `fps` sets its clock for frames that come without a time."""
    return _build(name, parse_parameters(name, parameters), fps)


def detector_for(camera: Camera, fps: float) -> Detector:
    """Make the detector that a camera's settings choose."""
    return _build(camera.detector, camera.parameters, fps)


def _build(name: str, parameters: object, fps: float) -> Detector:
    module, class_name = _CLASSES[name]
    detector: Detector = getattr(import_module(module), class_name)(parameters, fps)
    return detector
