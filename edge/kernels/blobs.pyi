import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.picture import Plane

class BlobFinder:
    blobs: NDArray[np.int32]
    def __init__(self, rows: int, columns: int, zones: ArrayLike, zone_count: int) -> None: ...
    def find(
        self,
        fresh: NDArray[np.uint16],
        foreground: NDArray[np.uint16],
        peak: Plane,
        bar: Plane,
        unrest: Plane,
    ) -> int: ...
    def zones_of(self, index: int) -> list[int]: ...
