import numpy as np
from numpy.typing import NDArray

class PairVoter:
    def __init__(
        self,
        shape: tuple[int, int, int],
        block_size: tuple[int, int],
        tops: NDArray[np.intp],
        lefts: NDArray[np.intp],
        cells: NDArray[np.uint16],
        block_means: NDArray[np.int16],
        supporters: int,
        spares: int,
        vote_share: int,
    ) -> None: ...
    def store(
        self,
        first: int,
        means: NDArray[np.int16],
        blocks: NDArray[np.uint16],
        weights: NDArray[np.uint8],
        tolerances: NDArray[np.uint8],
    ) -> None: ...
    def pools(self) -> tuple[NDArray[np.uint16], NDArray[np.uint8], NDArray[np.uint8]]: ...
    def mark_foreground(
        self, frame: NDArray[np.uint8], marks: NDArray[np.uint8], noise_neighbours: int
    ) -> int: ...
