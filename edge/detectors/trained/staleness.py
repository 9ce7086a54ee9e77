"""Tells foreground that has come to stay, and so needs a new model, from what passes through."""

from collections.abc import Sequence

import numpy as np

from edge.picture import Plane

CHECK_PERIOD_S = 0.5
GRID_SIDE = 40  # points watched along the shorter side

# A knocked camera: much of the view is foreground, and nothing there moves.
LARGE_SHARE = 0.25
LARGE_STILL_S = 3.0
STILL_LEVELS = 16

# A moved chair: a little of the view stays foreground for `absorb_s`.
SMALL_SHARE = 0.001
# Foreground that flickers ages too, if it shows for more than two thirds of the time.
RECOVERY_RATE = 2.0


class Staleness:
    """Watches the masks of one model on a coarse grid."""

    def __init__(self, shape: tuple[int, ...], absorb_s: float) -> None:
        step = max(min(shape) // GRID_SIDE, 1)
        self._grid = np.s_[step // 2 :: step, step // 2 :: step]
        self._absorb_s = absorb_s
        self._levels = np.zeros(np.empty(shape, bool)[self._grid].shape, np.int16)
        self._age_s = np.zeros(self._levels.shape, np.float32)
        self._still_s = np.zeros_like(self._age_s)
        self._unchecked_s = 0.0
        self.lasting = False

    def watch(
        self, plane: Plane, mask: Plane, held: Sequence[tuple[slice, slice]], elapsed_s: float
    ) -> None:
        # A gap in the stream is no evidence that anything stayed in view throughout.
        self._unchecked_s += min(elapsed_s, self._absorb_s / 4)
        if self._unchecked_s < CHECK_PERIOD_S:
            return
        span_s, self._unchecked_s = self._unchecked_s, 0.0
        if held:
            mask = mask.copy()
            for box in held:
                mask[box] = 0
        foreground = mask[self._grid] > 0
        levels = plane[self._grid].astype(np.int16)
        still = foreground & (np.abs(levels - self._levels) <= STILL_LEVELS)
        self._levels = levels
        self._still_s += min(span_s, LARGE_STILL_S / 3)
        self._still_s *= still
        self._age_s += np.where(foreground, span_s, -RECOVERY_RATE * span_s)
        # The cap lets a change that goes away be forgotten within seconds.
        np.clip(self._age_s, 0, 1.1 * self._absorb_s, out=self._age_s)
        self.lasting = bool(
            np.count_nonzero(self._still_s >= LARGE_STILL_S) >= LARGE_SHARE * levels.size
            or np.count_nonzero(self._age_s >= self._absorb_s) > SMALL_SHARE * levels.size
        )
