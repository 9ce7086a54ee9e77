"""From any frame to the channels that a detector works in."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edge.detectors.base import View
from edge.kernels import colour_planes
from edge.picture import Picture

# (channels, height, width), contiguous.
Planes = NDArray[np.uint8]
Space = Literal["bgr", "yuv", "luma"]


class PlaneReader:
    """Converts frames like `first` into one buffer. A grey frame stays one plane."""

    def __init__(self, first: View, space: Space) -> None:
        pixels = first.y if isinstance(first, Picture) else first
        grey = pixels.ndim == 2 and not isinstance(first, Picture)
        self._space = space
        self._buffer = np.empty((1 if grey else 3, *pixels.shape[:2]), np.uint8)
        self.planes: Planes = self._buffer[:1] if space == "luma" else self._buffer

    def read(self, frame: View) -> Planes:
        buffer = self._buffer
        if isinstance(frame, Picture):
            buffer[0] = frame.y
            if self._space != "luma":
                colour_planes.upsample(frame.u, buffer[1])
                colour_planes.upsample(frame.v, buffer[2])
            if self._space == "bgr":
                colour_planes.yuv_to_bgr(buffer)
        elif frame.ndim == 2:
            buffer[0] = frame
        else:
            colour_planes.split(frame, buffer)
            if self._space != "bgr":
                colour_planes.bgr_to_yuv(buffer)
        return self.planes
