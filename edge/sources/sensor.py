"""What attached cameras share: warming up, picture sizes, and I420 buffers."""

import math
from typing import cast

import numpy as np

from edge.config.model import Camera
from edge.picture import Image, Plane
from edge.sources.base import Source
from edge.sources.orientation import Orientation
from edge.sources.timing import Thinner

# Exposure and white balance swing while a sensor starts.
WARM_UP_S = 1.0
# A sensor runs no slower, so that its exposure keeps up with the light.
_MIN_FPS = 5.0


class Sensor(Source):
    _settled_s = math.inf

    def _due(self, thinner: Thinner, stamp_s: float | None = None) -> float | None:
        """The time of the frame that has just come, if it is to be analysed."""
        time_s = self._clock.place(stamp_s)
        self._settled_s = min(self._settled_s, time_s + WARM_UP_S)
        return time_s if time_s >= self._settled_s and thinner.take(time_s) else None


def sensor_fps(camera: Camera) -> float:
    """Unless told otherwise, a sensor makes only the frames that are analysed."""
    return camera.fps or max(camera.analysis_fps, _MIN_FPS)


def picture_size(camera: Camera, shape: tuple[int, int]) -> tuple[int, int]:
    """The size at which to copy out pictures of a shape: large only if they are kept."""
    kept = camera.publish_snapshots or camera.save_snapshots or camera.save_clips
    width = min(max(1280 if kept else 640, camera.analysis_width or 0), shape[0]) // 16 * 16
    return width, max(round(width * shape[1] / shape[0] / 2) * 2, 2)


def i420_planes(buffer: Plane, size: tuple[int, int]) -> list[Plane]:
    """Views of Y, U and V, in an array of one and a half times the height whose rows are padded."""
    width, height = size
    u, v = buffer[height:].reshape(2, height // 2, -1)[:, :, : width // 2]
    return [buffer[:height, :width], u, v]


def i420_image(buffer: Plane, width: int, orientation: Orientation) -> Image:
    import cv2

    padded = cast(Image, cv2.cvtColor(buffer, cv2.COLOR_YUV2BGR_I420))
    return orientation.apply(np.ascontiguousarray(padded[:, :width]))
