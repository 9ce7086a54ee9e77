import numpy as np
from numpy.typing import NDArray

def strongest_blocks(
    correlations: NDArray[np.float32], cells: NDArray[np.uint16], pool: int
) -> tuple[NDArray[np.uint16], NDArray[np.float32]]: ...
def pair_products(
    pixels: NDArray[np.int16], blocks: NDArray[np.int16], chosen: NDArray[np.uint16]
) -> NDArray[np.int32]: ...
