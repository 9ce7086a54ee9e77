import numpy as np
from numpy.typing import NDArray

from edge.picture import Plane

class Tracker:
    def __init__(
        self, height: int, width: int, leap: int, least_ms: int, proof_ms: int, memory_ms: int
    ) -> None: ...
    def forget(self) -> None: ...
    def update(
        self, table: NDArray[np.int32], found: int, elapsed_ms: int, raining: bool, shield: Plane
    ) -> list[tuple[int, int, int, int, tuple[int, int, int, int, int]]]: ...
