"""Quarter turns and mirrors."""

from typing import NamedTuple

import numpy as np

from edge.config.model import Camera
from edge.picture import Image


class Orientation(NamedTuple):
    """Moves pixel (x, y) to (ax + cy, bx + dy), as the display matrix of a video file does."""

    a: int = 1
    b: int = 0
    c: int = 0
    d: int = 1

    @property
    def sideways(self) -> bool:
        return self.a == 0

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.sideways else (width, height)

    def then(self, other: "Orientation") -> "Orientation":
        return Orientation(*(np.reshape(self, (2, 2)) @ np.reshape(other, (2, 2))).ravel().tolist())

    def apply(self, image: Image) -> Image:
        if self == UPRIGHT:
            return image
        if self.sideways:
            return np.ascontiguousarray(image.swapaxes(0, 1)[:: self.b, :: self.c])
        return np.ascontiguousarray(image[:: self.d, :: self.a])


UPRIGHT = Orientation()

_CLOCKWISE = {
    0: UPRIGHT,
    90: Orientation(0, 1, -1, 0),
    180: Orientation(-1, 0, 0, -1),
    270: Orientation(0, -1, 1, 0),
}
_FLIPS = {
    "none": UPRIGHT,
    "horizontal": Orientation(a=-1),
    "vertical": Orientation(d=-1),
    "both": _CLOCKWISE[180],
}


def configured_orientation(camera: Camera) -> Orientation:
    """`rotate`, clockwise, and then `flip`."""
    return _CLOCKWISE[camera.rotate].then(_FLIPS[camera.flip])


def nearest_orientation(a: int, b: int, c: int, d: int) -> Orientation:
    """Round a display matrix of any scale and angle."""
    if abs(a) >= abs(b):
        return Orientation(-1 if a < 0 else 1, 0, 0, -1 if d < 0 else 1)
    return Orientation(0, -1 if b < 0 else 1, -1 if c < 0 else 1, 0)
