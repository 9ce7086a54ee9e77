"""The default detector: CPB's co-occurring blocks joined with STCS-LDP's derivatives."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge.config.fusion import FusionParameters
from edge.detectors.base import Detector, View
from edge.kernels.fusion import MIN_SIDE, TICK_S, FusionKernel
from edge.picture import Image, Picture, PixelBox, Plane


class Fusion(Detector):
    """Learns for a second, and from then on keeps its own background up to date."""

    def __init__(self, parameters: FusionParameters, fps: float) -> None:
        super().__init__(fps)
        self._parameters = parameters
        self._kernel: FusionKernel | None = None

    @property
    def learning(self) -> bool:
        return self._kernel is None or self._kernel.learning

    def hold(self, boxes: Sequence[PixelBox]) -> None:
        if self._kernel is not None:
            self._kernel.hold(boxes)

    def _forget(self) -> None:
        self._kernel = None

    def _fit(self, frames: Iterator[View]) -> None:
        for frame in frames:
            # With a tick for each, no row misses a frame.
            self._apply(frame, max(self._period_s, TICK_S))
        if self._kernel is not None:
            self._kernel.stop_learning()

    def _apply(self, frame: View, elapsed_s: float) -> Plane:
        height, width = (frame.y if isinstance(frame, Picture) else frame).shape[:2]
        if height < MIN_SIDE or width < MIN_SIDE:
            return self._apply(_at_least_one_block(frame), elapsed_s)[:height, :width].copy()
        if self._kernel is None:
            chroma = isinstance(frame, Picture) or frame.ndim == 3
            chosen = self._parameters
            self._kernel = FusionKernel(
                width, height, chroma, chosen.min_deviation, chosen.adapt_s, chosen.absorb_s
            )
        mask = np.empty((height, width), np.uint8)
        if isinstance(frame, Picture):
            self._kernel.apply_planes(frame.y, frame.u, frame.v, mask, elapsed_s)
        elif frame.ndim == 3:
            self._kernel.apply_bgr(frame, mask, elapsed_s)
        else:
            self._kernel.apply_grey(frame, mask, elapsed_s)
        return mask


def _at_least_one_block(frame: View) -> View:
    if isinstance(frame, Picture):
        half = MIN_SIDE // 2
        return Picture(_padded(frame.y, MIN_SIDE), _padded(frame.u, half), _padded(frame.v, half))
    return _padded(frame, MIN_SIDE)


def _padded(image: Image, side: int) -> Image:
    rows, columns = ((0, max(side - length, 0)) for length in image.shape[:2])
    return np.ascontiguousarray(np.pad(image, (rows, columns, (0, 0))[: image.ndim], mode="edge"))
