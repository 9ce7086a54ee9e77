"""The planar picture that passes from sources to detectors and to the motion stage."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Rows may be padded, but the pixels of a row are adjacent.
Plane = NDArray[np.uint8]
# Grey (height, width) or BGR (height, width, 3).
Image = NDArray[np.uint8]
# Left, top, right and bottom. The last two lie just outside.
PixelBox = tuple[int, int, int, int]


class Picture(NamedTuple):
    """Full-range YUV 4:2:0 of even width and height. Grey sources have chroma of 128."""

    y: Plane
    u: Plane
    v: Plane
