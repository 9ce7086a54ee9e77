"""Turns moments of motion into events and zone states."""

from collections.abc import Iterable

from edge.motion.result import Box, Event, Reason


class EventKeeper:
    def __init__(self) -> None:
        self.zones: frozenset[str] = frozenset()
        """The zones that are ON."""
        self._open: Event | None = None
        self._moved_s = self._closed_s = -float("inf")
        self._entered: dict[str, float] = {}  # when each zone of this event last had motion

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def record(
        self, time_s: float, since_s: float, zones: Iterable[str], box: Box, area: float
    ) -> tuple[Event, ...]:
        """Note motion, which began at `since_s` and whose largest object is `box`."""
        self._moved_s = time_s
        for zone in zones:
            self._entered[zone] = time_s
        if not self.zones.issuperset(zones):
            self.zones = self.zones.union(zones)
        if self._open is None:
            start_s = min(max(since_s, self._closed_s), time_s)
            self._open = Event("start", None, start_s, time_s, None, (*self._entered,), box, area)
            return (self._open,)
        if area > self._open.area:
            self._open = self._open._replace(box=box, area=area)
        return ()

    def expire(self, before_s: float) -> tuple[Event, ...]:
        """End the event, or switch zones OFF, if their last motion was before this time."""
        if self._moved_s < before_s:
            return self.close("quiet")
        if stale := [zone for zone in self.zones if self._entered[zone] < before_s]:
            self.zones = self.zones.difference(stale)
        return ()

    def keep_zones(self, zones: Iterable[str]) -> None:
        self.zones = self.zones.intersection(zones)

    def close(self, reason: Reason) -> tuple[Event, ...]:
        if self._open is None:
            return ()
        end = self._open._replace(
            event_type="end", reason=reason, end_s=self._moved_s, zones=(*self._entered,)
        )
        self._open, self._entered, self.zones = None, {}, frozenset()
        self._closed_s = self._moved_s
        return (end,)
