"""The motion stage: frames and their masks go in, and a Step comes out."""

from edge.config.model import Camera
from edge.motion.events import EventKeeper
from edge.motion.finder import PROVEN, Body, Finder, Mover
from edge.motion.grid import as_box
from edge.motion.result import Event, Reason, Step
from edge.motion.view import View
from edge.picture import Plane
from edge.sources.frame import Frame

_STEPS_TO_DOUBLE = 16  # of the sensitivity
_LEAST_OFF_DELAY_S = 0.5  # a walker vanishes behind a post for this long
_ENTRY_MS = 2000  # for a lorry to show its size, as it comes into view
_MAX_LEAD_S = 5.0  # between an event's first motion and its firing


class MotionStage:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._finder: Finder | None = None
        self._events = EventKeeper()
        self._view = View()
        self._armed = True
        self.configure(camera)

    def configure(self, camera: Camera) -> None:
        old, self._camera = self._camera, camera
        self._gain = _gain_of(camera.sensitivity)
        self._zones = [
            (key, _gain_of(zone.sensitivity or camera.sensitivity))
            for key, zone in camera.zones.items()
        ]
        self._events.keep_zones(camera.zones)
        if camera.profile != old.profile:
            self._finder = None
        elif self._finder and _areas_of(camera) != _areas_of(old):
            self._finder.set_areas(camera)

    def relearn(self) -> None:
        """The settings have changed the picture, which is neither motion nor tampering."""
        self._finder = None
        self._view.relearn()

    def set_armed(self, armed: bool) -> tuple[Event, ...]:
        was_armed, self._armed = self._armed, armed
        if armed and not was_armed:
            self._events.count_from_next_frame()
        return () if armed else self._events.close("disarmed")

    def interrupt(self, reason: Reason) -> tuple[Event, ...]:
        if self._finder:
            self._finder.forget_past()
        self._view.interrupt()
        return self._events.close(reason)

    def step(self, frame: Frame, mask: Plane, learning: bool) -> Step:
        time_s, luma = frame.time_s, frame.small.y
        finder, keeper, view = self._finder, self._events, self._view
        if finder is None or finder.shape != luma.shape:
            finder = self._finder = Finder((luma.shape[0], luma.shape[1]), self._camera)
        view.update(luma, frame.stuck, time_s)
        movers = finder.find(luma, None if learning else mask, time_s)
        activity, lead_s, bodies, zones = self._judge(movers, finder, luma.size)
        boxes = tuple([as_box(*body[1:], finder.shape) for body in bodies])
        events = keeper.advance(time_s, max(self._camera.off_delay_s, _LEAST_OFF_DELAY_S))
        if boxes and self._armed:
            events += keeper.record(lead_s, zones, boxes[0], bodies[0][0] / luma.size)
        return Step(
            time_s,
            events,
            keeper.is_open,
            keeper.zones,
            mask,
            boxes,
            activity,
            view.problem,
            finder.unrest.areas,
            learning,
            view.scene_changes,
        )

    def _judge(
        self, movers: list[Mover], finder: Finder, pixels: int
    ) -> tuple[float, float, list[Body], list[str]]:
        """Return the best evidence, then the longest age, the bodies and the zones that count."""
        activity, longest_ms, bodies, zones = 0.0, 0, set(), []
        smallest, largest = self._camera.min_area * pixels, self._camera.max_area * pixels
        for index, evidence, counted_ms, peak_pixels, body in movers:
            if body[0] < smallest or peak_pixels > largest:
                continue
            if largest < pixels and counted_ms < _ENTRY_MS and _is_cut_off(body, finder.shape):
                continue
            gain = 0.0 if self._zones else self._gain
            for zone in finder.zones_of(index) if self._zones else ():
                key, zone_gain = self._zones[zone]
                gain = max(gain, zone_gain)
                if evidence * zone_gain >= 1:
                    zones.append(key)
            activity = max(activity, evidence * gain)
            if evidence * gain >= 1:
                longest_ms = max(longest_ms, counted_ms)
                bodies.add(body)
        return activity, min(longest_ms / 1000, _MAX_LEAD_S), sorted(bodies, reverse=True), zones


def _gain_of(sensitivity: int) -> float:
    return float(2 ** ((sensitivity - 50) / _STEPS_TO_DOUBLE)) / PROVEN


def _is_cut_off(body: Body, shape: tuple[int, int]) -> bool:
    _, left, top, right, bottom = body
    return min(left, top, shape[1] - right, shape[0] - bottom) <= 0


def _areas_of(camera: Camera) -> tuple[object, ...]:
    """With the order of the zones, since the finder knows them by number."""
    return list(camera.zones.items()), camera.ignore
