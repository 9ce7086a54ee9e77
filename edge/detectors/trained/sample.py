"""A bounded store of training frames."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edge.detectors.trained.planes import Planes
from edge.errors import ConfigError

MAX_SAMPLE_BYTES = 4 * 1024**3  # 100 colour frames of 4K take 2.3 GiB

# (frames, channels, height, width)
Frames = NDArray[np.uint8]


def check_sample_size(shape: tuple[int, ...], count: int) -> None:
    channels, height, width = shape
    if count * channels * height * width > MAX_SAMPLE_BYTES:
        raise ConfigError(
            f"{count} training frames of {width}x{height} pass the limit of "
            f"{MAX_SAMPLE_BYTES >> 30} GiB; shrink the frames or lower training_frames"
        )


class Sample:
    """Holds copies of up to `capacity` frames. Once it is full, a new one replaces the oldest."""

    def __init__(self, shape: tuple[int, ...], capacity: int) -> None:
        self._slots = np.empty((capacity, *shape), np.uint8)
        self._added = 0

    @property
    def frames(self) -> Frames:
        return self._slots[: self._added]

    @property
    def full(self) -> bool:
        return self._added >= len(self._slots)

    def add(self, planes: Planes) -> None:
        self._slots[self._added % len(self._slots)] = planes
        self._added += 1

    def add_thinned(self, stream: Iterable[Planes]) -> None:
        """Take in a stream of any length, evenly spread and in order. The capacity must be even."""
        step = 1
        for index, planes in enumerate(stream):
            if index % step == 0 and self.full:
                self._added //= 2
                for slot in range(1, self._added):
                    self._slots[slot] = self._slots[2 * slot]
                step *= 2
            if index % step == 0:
                self.add(planes)
