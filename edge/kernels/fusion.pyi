from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]

MIN_SIDE: int
MAX_SIDE: int
MAX_PIXELS: int
TICK_S: float

class FusionKernel:
    def __init__(
        self,
        width: int,
        height: int,
        chroma: bool,
        min_deviation: float,
        adapt_s: float,
        absorb_s: float,
    ) -> None: ...
    @property
    def learning(self) -> bool: ...
    def stop_learning(self) -> None: ...
    def hold(self, boxes: Iterable[tuple[int, int, int, int]]) -> None: ...
    def apply_grey(self, grey: _Bytes, mask: _Bytes, elapsed_s: float) -> None: ...
    def apply_bgr(self, bgr: _Bytes, mask: _Bytes, elapsed_s: float) -> None: ...
    def apply_planes(
        self, y: _Bytes, u: _Bytes, v: _Bytes, mask: _Bytes, elapsed_s: float
    ) -> None: ...
