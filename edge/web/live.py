"""The live view: a camera's newest frame and what was found in it."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import msgspec

from edge.rules.step import Step
from edge.sources.frame import Frame
from edge.web.backend import Backend

_LONGEST_SIDE = 960
_JPEG_QUALITY = 75
_CORE_SHARE = 0.2  # the most that one camera's view takes, so a slow board shows fewer frames


class _Encoded(NamedTuple):
    step: Step
    picture: bytes
    mask: bytes


class LiveView:
    """Encodes on request only, and each frame once however many viewers ask."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # Every thread that has held a large picture keeps that much memory, so only one does.
        self._encoder = ThreadPoolExecutor(1, "live view")
        self._encoded: dict[str, _Encoded] = {}
        self._rest_until: dict[str, float] = {}

    def describe(self, camera: str, after_s: float | None) -> bytes | None:
        """As JSON, or None for a viewer that has the newest frame, the one at `after_s`."""
        latest = self._backend.latest(camera)
        if latest is None:
            return None
        step, picture, mask = self._encoder.submit(self._encode, camera, *latest).result()
        if step.time_s == after_s:
            return None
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

    def _encode(self, camera: str, frame: Frame, step: Step) -> _Encoded:
        """This frame, or an earlier one while the encoder rests."""
        old, now = self._encoded.get(camera), time.monotonic()
        if old is None or (old.step.time_s != step.time_s and now >= self._rest_until[camera]):
            began = time.thread_time()
            mask = cv2.imencode(".png", step.mask)[1].tobytes()
            self._encoded[camera] = _Encoded(step, _jpeg(frame), mask)
            self._rest_until[camera] = now + (time.thread_time() - began) / _CORE_SHARE
        return self._encoded[camera]


def _jpeg(frame: Frame) -> bytes:
    image = frame.full()
    scale = _LONGEST_SIDE / max(image.shape[:2])
    small = cv2.resize(image, None, fx=scale, fy=scale) if scale < 1 else image
    return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes()
