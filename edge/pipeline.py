"""One camera's analysis: detector, objects, rules. It has no clock, thread or I/O."""

import numpy as np

from edge.config.model import Camera
from edge.detectors import detector_for
from edge.detectors.base import Detector
from edge.objects.finder import ObjectFinder
from edge.objects.tuning import PROFILES, Tuning
from edge.objects.view import View
from edge.rules.events import EventRule
from edge.rules.motion import MotionRule
from edge.rules.step import Event, Reason, Step
from edge.sources.frame import Frame

_SPOILT_SHARE = 0.02  # of the view, as foreground with no object in it


class Pipeline:
    def __init__(
        self, camera: Camera, detector: Detector | None = None, tuning: Tuning | None = None
    ) -> None:
        """A detector or a tuning takes the place of the one that the camera names."""
        self._camera = camera
        self._detector = detector or detector_for(camera, camera.analysis_fps)
        self._tuning = tuning or PROFILES[camera.profile]
        self._finder: ObjectFinder | None = None
        self._view = View()
        self._scene_changes = 0
        self._motion = MotionRule(camera)
        self._events = EventRule()
        self._shape: tuple[int, ...] | None = None

    def step(self, frame: Frame) -> Step:
        """Analyse the next frame. A picture of another size starts the learning afresh."""
        picture, time_s, detector = frame.small, frame.time_s, self._detector
        height, width = shape = picture.y.shape
        if self._shape not in (None, shape):
            detector.relearn()
            self._finder = None
        self._shape = shape
        if self._finder is None:
            self._finder = ObjectFinder((height, width), self._camera, self._tuning)
        finder, view, events = self._finder, self._view, self._events

        learning = detector.learning
        detector.hold(finder.held)
        mask = detector.apply(picture, time_s)
        view.update(picture.y, frame.stuck, time_s)
        motion = self._motion.judge(finder.find(picture, mask, time_s))
        # A model of the scene as it was would be wrong for minutes. It waits for objects to leave.
        if view.scene_changes != self._scene_changes and not finder.held:
            self._scene_changes = view.scene_changes
            if np.count_nonzero(mask) > _SPOILT_SHARE * mask.size:
                detector.relearn()
        return Step(
            time_s,
            events.apply(motion, time_s, self._camera.off_delay_s),
            events.is_open,
            events.zones,
            mask,
            motion.objects,
            tuple([track.box for track in motion.movers]),
            motion.activity,
            view.problem,
            finder.restless,
            learning,
            view.scene_changes,
        )

    def configure(self, camera: Camera) -> None:
        """Take new settings for the same picture. What they do not touch stays learned."""
        old, self._camera = self._camera, camera
        if (camera.detector, camera.parameters) != (old.detector, old.parameters):
            self._detector = detector_for(camera, camera.analysis_fps)
        if camera.profile != old.profile:
            self._finder, self._tuning = None, PROFILES[camera.profile]
        elif self._finder:
            self._finder.configure(camera)
        self._motion = MotionRule(camera)
        self._events.keep_zones(camera.zones)

    def set_armed(self, armed: bool) -> tuple[Event, ...]:
        return self._events.set_armed(armed)

    def interrupt(self, reason: Reason) -> tuple[Event, ...]:
        """End the open event. The next frame is not compared with the last."""
        if self._finder:
            self._finder.forget_past()
        self._view.interrupt()
        return self._events.close(reason)
