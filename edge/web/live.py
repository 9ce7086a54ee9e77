"""The live view: a camera's newest frame and what was found in it."""

import threading

import cv2
import msgspec

from edge.motion.result import Step
from edge.sources.frame import Frame
from edge.web.backend import Backend

_LONGEST_SIDE = 960
_JPEG_QUALITY = 75


class LiveView:
    """Encodes on request only, and each frame once however many viewers ask."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lock = threading.Lock()
        self._encoded: dict[str, tuple[float, bytes, bytes]] = {}

    def describe(self, camera: str, after_s: float | None) -> bytes | None:
        """As JSON, or None for a viewer that has the newest frame, the one at `after_s`."""
        latest = self._backend.latest(camera)
        if latest is None or latest[1].time_s == after_s:
            return None
        frame, step = latest
        picture, mask = self._pictures(camera, frame, step)
        # A time from the future was read before the daemon restarted.
        since_s = after_s if after_s is not None and after_s < step.time_s else -1.0
        activity = self._backend.activity(camera)
        return msgspec.json.encode(
            {
                "time_s": step.time_s,
                "picture": picture,
                "mask": mask,
                "boxes": step.boxes,
                "restless": step.restless,
                "motion": step.motion,
                "zones": step.zones,
                "problem": step.problem,
                "learning": step.learning,
                "activity": [point for point in activity if since_s < point[0] <= step.time_s],
            },
            enc_hook=float,  # NumPy's scalars
        )

    def _pictures(self, camera: str, frame: Frame, step: Step) -> tuple[bytes, bytes]:
        with self._lock:
            encoded = self._encoded.get(camera)
            if encoded is None or encoded[0] != step.time_s:
                mask = cv2.imencode(".png", step.mask)[1].tobytes()
                encoded = self._encoded[camera] = (step.time_s, _jpeg(frame), mask)
        return encoded[1:]


def _jpeg(frame: Frame) -> bytes:
    image = frame.full()
    scale = _LONGEST_SIDE / max(image.shape[:2])
    small = cv2.resize(image, None, fx=scale, fy=scale) if scale < 1 else image
    return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes()
