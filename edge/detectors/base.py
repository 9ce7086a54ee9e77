"""What all detectors share: the checks on a frame, and the clock."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from edge.config.limits import MAX_FRAME_PIXELS
from edge.errors import ConfigError
from edge.picture import Image, Picture, PixelBox, Plane

# A detector sees one kind for its whole life: grey, BGR or planar.
View = Image | Picture


class Detector(ABC):
    """Turns frames into foreground masks. The same frames and times give the same masks."""

    def __init__(self, fps: float) -> None:
        if not 0 < fps < math.inf:
            raise ConfigError(f"fps must be above 0, not {fps}")
        self._period_s = 1 / fps
        self._time_s: float | None = None
        self._layout: str | None = None

    @property
    @abstractmethod
    def learning(self) -> bool:
        """There is no model yet, so masks are empty."""

    def apply(self, frame: View, time_s: float | None = None) -> Plane:
        """Return a new 0/255 mask of the frame's size. Without a time, step by 1/fps."""
        frame = self._checked(frame)
        if time_s is not None and not math.isfinite(time_s):
            raise ValueError(f"time_s must be a finite number of seconds, not {time_s}")
        if time_s is None or self._time_s is None:
            elapsed_s = self._period_s
        else:
            elapsed_s = max(time_s - self._time_s, 0.0)
        if time_s is None:
            time_s = 0.0 if self._time_s is None else self._time_s + elapsed_s
        self._time_s = time_s
        return self._apply(frame, elapsed_s)

    def fit(self, frames: Iterable[View]) -> None:
        """Forget the model and train a new one on these frames, at once."""
        self.relearn()
        self._fit(self._checked_all(frames))

    def relearn(self) -> None:
        """Forget the model. The next frame may have another size."""
        self._layout = None
        self._forget()

    @abstractmethod
    def hold(self, boxes: Sequence[PixelBox]) -> None:
        """Until the next call, what is foreground in these boxes does not become background."""

    @abstractmethod
    def _apply(self, frame: View, elapsed_s: float) -> Plane: ...

    @abstractmethod
    def _fit(self, frames: Iterator[View]) -> None: ...

    @abstractmethod
    def _forget(self) -> None: ...

    def _checked_all(self, frames: Iterable[View]) -> Iterator[View]:
        yield from map(self._checked, frames)
        if self._layout is None:
            raise ValueError("fit needs at least one frame")

    def _checked(self, frame: View) -> View:
        if isinstance(frame, Picture):
            height, width = frame.y.shape
            if not frame.u.shape == frame.v.shape == (height / 2, width / 2):
                raise ValueError("a Picture's chroma planes must be half of its even luma size")
            layout = f"{width}x{height} YUV"
        else:
            frame = _with_adjacent_pixels(frame)
            layout = f"{frame.shape[1]}x{frame.shape[0]} {'BGR' if frame.ndim == 3 else 'grey'}"
        if self._layout is None:
            self._layout = layout
        elif layout != self._layout:
            raise ValueError(
                f"the frame is {layout} but the model is {self._layout}; call relearn() first"
            )
        return frame


def _with_adjacent_pixels(frame: Image) -> Image:
    """Check an array, and copy it only if kernels cannot walk its rows."""
    if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8:
        kind = frame.dtype if isinstance(frame, np.ndarray) else type(frame).__name__
        raise TypeError(f"a frame must be a uint8 NumPy array, not {kind}")
    if frame.shape[2:] == (1,):
        frame = frame[:, :, 0]
    if frame.ndim < 2 or frame.shape[2:] not in ((), (3,)) or frame.size == 0:
        raise ValueError(
            f"a frame must be grey (height, width) or BGR (height, width, 3), not {frame.shape}"
        )
    if frame.shape[0] * frame.shape[1] > MAX_FRAME_PIXELS:
        raise ValueError(f"a frame of {frame.shape} passes the limit of {MAX_FRAME_PIXELS} pixels")
    if frame.strides[0] > 0 and frame.strides[1:] == ((3, 1) if frame.ndim == 3 else (1,)):
        return frame
    return frame.copy(order="C")
