"""Turns moments of motion into events and zone states."""

import math
from collections.abc import Iterable

from edge.rules.motion import Motion
from edge.rules.step import Event, Reason

_LEAST_OFF_DELAY_S = 0.5  # a walker vanishes behind a post for this long
_MAX_LEAD_S = 5.0  # between an event's first motion and its firing


class EventRule:
    def __init__(self) -> None:
        self.zones: frozenset[str] = frozenset()
        """The zones that are ON."""
        self.is_open = False
        self._armed = True
        self._event = Event("end", None, 0, 0, 0, (), (0, 0, 0, 0), 0)
        self._time_s = self._moved_s = -math.inf
        self._earliest_s = math.inf  # that a new event may start at
        self._entered: dict[str, float] = {}  # when each zone of this event last had motion

    def apply(self, motion: Motion, time_s: float, off_delay_s: float) -> tuple[Event, ...]:
        """Take the next frame's motion, and return the events that end and start."""
        events = self._advance(time_s, max(off_delay_s, _LEAST_OFF_DELAY_S))
        return events + self._record(motion) if motion.movers and self._armed else events

    def set_armed(self, armed: bool) -> tuple[Event, ...]:
        if armed and not self._armed:
            self._earliest_s = math.inf  # so the next frame
        self._armed = armed
        return () if armed else self.close("disarmed")

    def _advance(self, time_s: float, off_delay_s: float) -> tuple[Event, ...]:
        """The event and each zone end after their own quiet spell."""
        # Judged at the frame before, or an interval longer than the delay would split every visit.
        quiet_since_s = min(time_s - off_delay_s, self._time_s)
        self._time_s, self._earliest_s = time_s, min(self._earliest_s, time_s)
        if self._moved_s < quiet_since_s:
            return self.close("quiet")
        if stale := [zone for zone in self.zones if self._entered[zone] < quiet_since_s]:
            self.zones = self.zones.difference(stale)
        return ()

    def _record(self, motion: Motion) -> tuple[Event, ...]:
        zones, box, area = motion.zones, motion.movers[0].box, motion.movers[0].area
        time_s = self._moved_s = self._time_s
        for zone in zones:
            self._entered[zone] = time_s
        if not self.zones.issuperset(zones):
            self.zones = self.zones.union(zones)
        if not self.is_open:
            self.is_open = True
            lead_s = min(max(track.moving_s for track in motion.movers), _MAX_LEAD_S)
            start_s = max(time_s - lead_s, self._earliest_s)
            self._event = Event("start", None, start_s, time_s, None, (*self._entered,), box, area)
            return (self._event,)
        if area > self._event.area:
            self._event = self._event._replace(box=box, area=area)
        return ()

    def keep_zones(self, zones: Iterable[str]) -> None:
        self.zones = self.zones.intersection(zones)

    def close(self, reason: Reason) -> tuple[Event, ...]:
        if not self.is_open:
            return ()
        end = self._event._replace(
            event_type="end", reason=reason, end_s=self._moved_s, zones=(*self._entered,)
        )
        self.is_open, self._entered, self.zones = False, {}, frozenset()
        self._earliest_s = self._moved_s
        return (end,)
