"""Runs a detector, and the baselines beside it, over one labelled sequence."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import cv2

from edge.config.model import Camera
from edge.detectors import detector_for
from edge.detectors.base import View
from edge.errors import ConfigError, EdgeMotionError
from edge.measure.footage import Footage
from edge.measure.scores import Counts, compare
from edge.picture import Image, Plane
from edge.sources.shrink import picture_from_image
from edge.sources.timing import Thinner

BASELINE_MEDIAN = 5
_BASELINES: dict[str, Callable[[], cv2.BackgroundSubtractor]] = {
    "mog2": cv2.createBackgroundSubtractorMOG2,
    "knn": cv2.createBackgroundSubtractorKNN,
}


@dataclass(frozen=True)
class Trial:
    """What to run, and on which frame numbers."""

    camera: Camera
    baselines: tuple[str, ...] = ()
    train: range | None = None
    score: range | None = None
    as_deployed: bool = False
    masks: Path | None = None

    @property
    def methods(self) -> tuple[str, ...]:
        return (self.camera.detector, *self.baselines)


class Schedule(NamedTuple):
    """The frame numbers of one sequence that a trial uses."""

    footage: Footage
    trained: list[int]
    applied: dict[int, float]  # with each frame's time
    scored: frozenset[int]


class Outcome(NamedTuple):
    schedule: Schedule
    size: tuple[int, int]  # as analysed
    scored_while_learning: int
    counts: dict[str, Counts]  # by method


def schedule_for(footage: Footage, trial: Trial) -> Schedule:
    start = min(footage.frames)
    applied = {number: (number - start) / footage.fps for number in footage.frames}
    if trial.as_deployed:
        thinner = Thinner(trial.camera.analysis_fps, footage.fps)
        applied = {number: time_s for number, time_s in applied.items() if thinner.take(time_s)}
    trained = [n for n in footage.frames if trial.train is not None and n in trial.train]
    scored = frozenset(
        n for n in footage.truths if n in applied and (trial.score is None or n in trial.score)
    )
    if trial.train is not None and not trained:
        raise ConfigError(
            f"--train names no frame of {footage.name}; its frames are numbered "
            f"{start} to {max(footage.frames)}"
        )
    if not scored:
        raise ConfigError(
            f"no frame of {footage.name} is left to score; widen --score or raise analysis_fps "
            f"(its masks are numbered {min(footage.truths)} to {max(footage.truths)})"
        )
    return Schedule(footage, trained, applied, scored)


def evaluate(schedule: Schedule, trial: Trial, advance: Callable[[], object]) -> Outcome:
    """`advance` is called for each frame that is trained on or applied."""
    footage, camera = schedule.footage, trial.camera

    def view_of(frame: Image) -> View:
        advance()
        return picture_from_image(frame, camera.analysis_width) if trial.as_deployed else frame

    rate = min(footage.fps, camera.analysis_fps) if trial.as_deployed else footage.fps
    detector = detector_for(camera, rate)
    if schedule.trained:
        detector.fit(map(view_of, footage.read_frames(schedule.trained)))
    # KNN draws from OpenCV's generator, so its score would depend on the sequences before it.
    cv2.setRNGSeed(0)
    baselines = {name: _BASELINES[name]() for name in trial.baselines}
    counts = dict.fromkeys(trial.methods, Counts())
    scored_while_learning = 0

    frames = footage.read_frames(schedule.applied)
    for (number, time_s), frame in zip(schedule.applied.items(), frames, strict=True):
        masks: dict[str, Plane] = {camera.detector: detector.apply(view_of(frame), time_s)}
        size = masks[camera.detector].shape[::-1]
        for name, baseline in baselines.items():
            small = _resized(frame, size, cv2.INTER_AREA) if trial.as_deployed else frame
            masks[name] = _baseline_mask(baseline, small)
        masks = {name: _enlarged(mask, frame) for name, mask in masks.items()}
        if number in schedule.scored:
            truth = footage.read_truth(number)
            counts = {name: counts[name].plus(compare(mask, truth)) for name, mask in masks.items()}
            scored_while_learning += detector.learning
        if trial.masks is not None:
            for name, mask in masks.items():
                _save(mask, trial.masks / name / footage.name / f"bin{number:06}.png")
    return Outcome(schedule, size, scored_while_learning, counts)


def _baseline_mask(baseline: cv2.BackgroundSubtractor, frame: Image) -> Plane:
    # OpenCV marks shadows 127, and they count as background.
    _, mask = cv2.threshold(baseline.apply(frame), 254, 255, cv2.THRESH_BINARY)
    return cast(Plane, cv2.medianBlur(mask, BASELINE_MEDIAN))


def _resized(image: Image, size: tuple[int, ...], interpolation: int) -> Image:
    return cast(Image, cv2.resize(image, size, interpolation=interpolation))


def _enlarged(mask: Plane, frame: Image) -> Plane:
    if mask.shape == frame.shape[:2]:
        return mask
    return _resized(mask, frame.shape[1::-1], cv2.INTER_NEAREST_EXACT)


def _save(mask: Plane, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(".png", mask)[1].tobytes())
    except OSError as error:
        raise EdgeMotionError(
            f"cannot write {path}: {error.strerror}; give --masks another folder"
        ) from None
