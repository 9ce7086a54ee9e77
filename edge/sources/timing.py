"""When each frame was taken, and which frames are analysed."""

import math
from collections import deque
from time import monotonic

# A frame this far ahead of its turn, in periods, takes it. Common rates land on neither edge.
_EARLY = 0.45
_SMOOTHING = 1 / 32
_REORDERING = 8  # frames
_MAX_LAG_S = 2.0


class Thinner:
    """Picks the first frame of each analysis period, or all if the camera is no faster."""

    def __init__(self, analysis_fps: float, source_fps: float | None) -> None:
        self._fps = analysis_fps
        self._mean_gap = min(analysis_fps / source_fps, 1) if source_fps else 1.0  # in periods
        self._first_s: float | None = None
        self._last_s = self._taken_s = -math.inf
        self._taken_turn = -1
        self._coming: deque[float] = deque(maxlen=_REORDERING)
        self._spared = 0

    def take(self, time_s: float) -> bool:
        """Whether to analyse a frame. Ask for each, in order."""
        if self._first_s is None:
            self._first_s = time_s
        else:
            gap = min((time_s - self._last_s) * self._fps / (1 + self._spared), 2)
            self._mean_gap += (gap - self._mean_gap) * _SMOOTHING
        self._last_s, self._spared = time_s, 0
        turn = self._turn(time_s)
        if turn > self._taken_turn or (self._keeps_all and time_s > self._taken_s):
            self._taken_turn, self._taken_s = turn, time_s
            return True
        return False

    def needs(self, time_s: float) -> bool:
        """Whether `take` might want a frame that is not yet decoded. Ask in decoding order."""
        before_s = max([other_s for other_s in self._coming if other_s < time_s], default=None)
        self._coming.append(time_s)
        return self._keeps_all or before_s is None or self._turn(before_s) < self._turn(time_s)

    def spared(self) -> None:
        """A frame was left undecoded, so the camera is faster than `take` sees."""
        self._spared += 1

    @property
    def _keeps_all(self) -> bool:
        return self._mean_gap > 0.95

    def _turn(self, time_s: float) -> int:
        return math.floor((time_s - (self._first_s or 0.0)) * self._fps + _EARLY)


class LiveClock:
    """Seconds since a live source's first frame. It runs on across reopenings."""

    def __init__(self) -> None:
        self._origin: float | None = None
        self._offset_s = math.inf
        self._stamp_s: float | None = None
        self._last_s = 0.0

    def now_s(self) -> float:
        return 0.0 if self._origin is None else monotonic() - self._origin

    def place(self, stamp_s: float | None = None) -> float:
        """The time of a frame that has just arrived.

        The camera's own stamps space frames truly, however the network bunches them. They are
        followed while they put the frame neither in the future nor far in the past.
        """
        if self._origin is None:
            self._origin = monotonic()
        time_s = now_s = self.now_s()
        if stamp_s is not None and stamp_s != self._stamp_s:
            self._stamp_s = stamp_s
            if not now_s - _MAX_LAG_S <= stamp_s + self._offset_s <= now_s:
                self._offset_s = now_s - stamp_s
            time_s = stamp_s + self._offset_s
        self._last_s = max(time_s, self._last_s)
        return self._last_s

    def predict(self, stamp_s: float | None) -> float | None:
        """Where `place` will put a frame that is still to be decoded."""
        if stamp_s is None or self._stamp_s is None:
            return self.now_s()
        return stamp_s + self._offset_s

    def reopened(self) -> None:
        self._offset_s, self._stamp_s = math.inf, None


class Timeline:
    """Seconds since a recording's first frame, with missing and restarted stamps mended."""

    def __init__(self, fps: float, longest_gap_s: float = math.inf) -> None:
        self._longest_gap_s = longest_gap_s
        self._period_s = 1 / fps
        self._offset_s = 0.0
        self._last_s: float | None = None

    def place(self, stamp_s: float | None) -> float:
        next_s = 0.0 if self._last_s is None else self._last_s + self._period_s
        if stamp_s is not None:
            gap_s = stamp_s + self._offset_s - (self._last_s or 0.0)
            if self._last_s is None or not -2 * self._period_s <= gap_s <= self._longest_gap_s:
                self._offset_s = next_s - stamp_s
            next_s = max(stamp_s + self._offset_s, self._last_s or 0.0)
        self._last_s = next_s
        return next_s

    def predict(self, stamp_s: float | None) -> float | None:
        """Where `place` will put a frame that is still to be decoded, if that can be told."""
        return None if stamp_s is None else stamp_s + self._offset_s
