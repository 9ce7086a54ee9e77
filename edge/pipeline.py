"""One camera's analysis: detector, then motion. It has no clock, thread or I/O."""

from edge.config.model import Camera
from edge.detectors import detector_for
from edge.detectors.base import Detector
from edge.motion.result import Event, Reason, Step
from edge.motion.stage import MotionStage
from edge.sources.frame import Frame


class Pipeline:
    def __init__(self, camera: Camera, detector: Detector | None = None) -> None:
        self._camera = camera
        self._detector = detector or detector_for(camera, camera.analysis_fps)
        self._motion = MotionStage(camera)
        self._shape: tuple[int, ...] | None = None

    def step(self, frame: Frame) -> Step:
        """Analyse the next frame. A picture of another size starts the learning afresh."""
        shape = frame.small.y.shape
        if self._shape not in (None, shape):
            self._detector.relearn()
        self._shape = shape
        learning = self._detector.learning
        return self._motion.step(frame, self._detector.apply(frame.small, frame.time_s), learning)

    def configure(self, camera: Camera) -> None:
        """Take new settings between frames. What they do not touch stays learned."""
        old, self._camera = self._camera, camera
        if (camera.detector, camera.parameters) != (old.detector, old.parameters):
            self._detector = detector_for(camera, camera.analysis_fps)
        self._motion.configure(camera)
        if (camera.source, camera.rotate, camera.flip) != (old.source, old.rotate, old.flip):
            self._detector.relearn()
            self._motion.relearn()

    def set_armed(self, armed: bool) -> tuple[Event, ...]:
        return self._motion.set_armed(armed)

    def interrupt(self, reason: Reason) -> tuple[Event, ...]:
        """End the open event. The next frame is not compared with the last."""
        return self._motion.interrupt(reason)
