"""What all sources share: thinning, the checks on a frame, and closing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Literal

from edge.config.addresses import shown
from edge.config.limits import MAX_FRAME_PIXELS
from edge.config.model import Camera
from edge.errors import SourceError
from edge.picture import Image, Picture
from edge.sources.frame import Frame
from edge.sources.orientation import configured_orientation
from edge.sources.tap import Tap
from edge.sources.timing import LiveClock, Thinner

# A live source that gives no frame for this long is reopened.
STALL_S = 5.0

Lap = Callable[[Literal["capture", "decode", "shrink"]], None]
# What a source makes of a frame that is analysed: its time, small picture and full picture.
Capture = tuple[float, Picture, Callable[[], Image]]


class Source(ABC):
    """Opens on entering a `with` block. Every fault is a SourceError."""

    live = True
    duration_s: float | None = None
    size = (0, 0)
    """The upright width and height of the full picture, as far as it is known."""
    fps: float | None = None
    _exposed = True
    """The latest capture is no mere copy that an encoder made of an unchanging scene."""

    def __init__(self, camera: Camera, tap: Tap | None, clock: LiveClock) -> None:
        self._camera = camera
        self._tap = tap
        self._clock = clock
        self._orientation = configured_orientation(camera)
        self._resources = ExitStack()
        self._lap: Lap = lambda stage: None

    def __enter__(self) -> "Source":
        self._clock.reopened()
        try:
            self._open()
        except BaseException:
            self._resources.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def frames(self, lap: Lap | None = None) -> Iterator[Frame]:
        """The frames to analyse. `lap` is told each time that a stage's work ends."""
        self._lap = lap or self._lap
        previous, stuck = b"", False
        for time_s, small, full in self._captures(Thinner(self._camera.analysis_fps, self.fps)):
            # A working sensor's noise always moves some of these pixels.
            luma = small.y.tobytes()
            stuck = luma == previous and (stuck or self._exposed)
            previous = luma
            self._lap("shrink")
            yield Frame(time_s, small, full, stuck)

    @abstractmethod
    def _open(self) -> None:
        """Put all that needs closing in `_resources`."""

    @abstractmethod
    def _captures(self, thinner: Thinner) -> Iterator[Capture]: ...

    def _set_size(self, width: int, height: int) -> None:
        if width * height > MAX_FRAME_PIXELS or max(width, height) > 2**14:
            raise self._fault(f"its {width}x{height} frames are too large", "use a smaller size")
        self.size = self._orientation.size(width, height)

    def _fault(self, cause: str, remedy: str) -> SourceError:
        return SourceError(f"{shown(self._camera.source)}: {cause}; {remedy}")
