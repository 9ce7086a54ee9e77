from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edge.picture import Plane

# Pixels, left, top, right, bottom.
Body: TypeAlias = tuple[int, int, int, int, int]
# Weight (pixels, each times how far it passes the bar); x and y of the centre in sixteenths;
# left, top, right, bottom; mean unrest; body; the indices of the zones that it touches.
Blob: TypeAlias = tuple[int, int, int, int, int, int, int, int, Body, list[int]]

class BlobFinder:
    def __init__(self, watched: NDArray[np.uint16], zones: NDArray[np.uint16]) -> None: ...
    def find(
        self,
        fresh: NDArray[np.uint16],
        foreground: NDArray[np.uint16],
        peak: Plane,
        bar: Plane,
        unrest: Plane,
    ) -> list[Blob]: ...
