import numpy as np
from numpy.typing import NDArray

from edge.picture import Plane

PLANES: tuple[int, ...]

def judge_cells(
    change: Plane, cells: Plane, usual: NDArray[np.uint16], rate: int, fresh: NDArray[np.uint16]
) -> int: ...
def pack_mask(mask: Plane, pixels: NDArray[np.uint16]) -> None: ...
