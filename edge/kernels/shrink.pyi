from edge.picture import Plane

class PlaneShrinker:
    def __init__(
        self,
        source_shape: tuple[int, ...],
        small_shape: tuple[int, ...],
        low: int = 0,
        high: int = 255,
    ) -> None: ...
    def shrink(self, source: Plane, small: Plane) -> None: ...
