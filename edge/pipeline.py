"""One camera's analysis: detector, then motion. It has no clock, thread or I/O."""

from edge.config.model import Camera
from edge.detectors import detector_for
from edge.detectors.base import Detector
from edge.motion.events import EventKeeper
from edge.motion.finder import Finder
from edge.motion.grid import as_box
from edge.motion.profiles import gain_of
from edge.motion.result import Event, Reason, Step
from edge.motion.tracks import LOST_S
from edge.motion.view import View
from edge.sources.frame import Frame


class Pipeline:
    def __init__(self, camera: Camera, detector: Detector | None = None) -> None:
        self._camera = camera
        self._detector = detector or detector_for(camera, camera.analysis_fps)
        self._finder: Finder | None = None
        self._events = EventKeeper()
        self._view = View()
        self._armed = True
        self.configure(camera)

    def configure(self, camera: Camera) -> None:
        old, self._camera = self._camera, camera
        if (camera.detector, camera.parameters) != (old.detector, old.parameters):
            self._detector = detector_for(camera, camera.analysis_fps)
        self._gain = gain_of(camera.sensitivity)
        self._zones = [
            (key, gain_of(zone.sensitivity or camera.sensitivity))
            for key, zone in camera.zones.items()
        ]
        self._events.keep_zones(camera.zones)
        if self._finder:
            self._finder.configure(camera)

    def set_armed(self, armed: bool) -> tuple[Event, ...]:
        self._armed = armed
        return () if armed else self._events.close("disarmed")

    def interrupt(self, reason: Reason) -> tuple[Event, ...]:
        if self._finder:
            self._finder.forget_past()
        return self._events.close(reason)

    def step(self, frame: Frame) -> Step:
        time_s, luma, camera = frame.time_s, frame.small.y, self._camera
        finder = self._finder
        if finder is None or finder.shape != luma.shape:
            if finder:
                self._detector.relearn()
            finder = self._finder = Finder((luma.shape[0], luma.shape[1]), camera)
        self._view.update(luma, frame.stuck, time_s)
        learning = self._detector.learning
        mask = self._detector.apply(frame.small, time_s)
        activity, since_s, bodies, zones = 0.0, time_s, set(), []
        for track in finder.find(luma, None if learning else mask, time_s):
            body, touched = track.blob[8:]
            if not camera.min_area <= body[0] / luma.size <= camera.max_area:
                continue
            evidence = track.evidence
            gain = self._gain
            if self._zones:
                gain = max([self._zones[index][1] for index in touched], default=0)
                zones += [self._zones[i][0] for i in touched if evidence * self._zones[i][1] >= 1]
            activity = max(activity, track.evidence * gain)
            if evidence * gain >= 1:
                track.fired = True
                since_s = min(since_s, track.born_s)
                bodies.add(body)
        largest = sorted(bodies, reverse=True)
        boxes = tuple([as_box(*body[1:], finder.shape) for body in largest])
        events: tuple[Event, ...] = ()
        if boxes and self._armed:
            events = self._events.record(
                time_s, since_s, zones, boxes[0], largest[0][0] / luma.size
            )
        events += self._events.expire(time_s - max(camera.off_delay_s, LOST_S))
        return Step(
            time_s,
            events,
            self._events.is_open,
            self._events.zones,
            mask,
            boxes,
            activity,
            self._view.problem,
            finder.unrest.areas,
            self._detector.learning,
            self._view.scene_changes,
        )
