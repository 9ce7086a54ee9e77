import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]

class PatternMatcher:
    def __init__(
        self, shape: tuple[int, ...], radius: int, threshold: int, window: int
    ) -> None: ...
    def spatial_patterns(self, around: _Bytes, patterns: _Bytes) -> None: ...
    def mark_unlike(
        self, first: _Bytes, second: _Bytes, most_shared: int, marks: _Bytes
    ) -> None: ...
    def mark_foreground(
        self,
        frame: _Bytes,
        around: _Bytes,
        patterns: _Bytes,
        least_distance: int,
        most_shared: int,
        marks: _Bytes,
    ) -> None: ...
