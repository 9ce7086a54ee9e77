from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.objects.tuning import Tuning
from edge.picture import PixelBox

class Tracker:
    zones: tuple[str, ...]
    still_s: float
    def __init__(self, width: int, height: int, tuning: Tuning) -> None: ...
    @property
    def holds(self) -> NDArray[np.int32]: ...
    def forget(self) -> None: ...
    def update(self, table: NDArray[np.uint8], found: int, time_s: float, slack: float) -> None: ...
    def report(
        self, shift_x: int, shift_y: int
    ) -> tuple[list[tuple[Any, ...]], list[PixelBox]]: ...
