import numpy as np
from numpy.typing import NDArray

def ranked_values(frames: NDArray[np.uint8], ranks: NDArray[np.uint16]) -> NDArray[np.uint8]: ...
