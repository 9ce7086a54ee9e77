"""The life of a detector whose model is trained on a sample of frames.

Collect a sample, train on it a slice a frame, then serve. A first model comes from the first few
frames. A model that has gone stale is trained again, and so is one whose sample is spread over
time; the old model serves meanwhile.
"""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import Protocol

import numpy as np

from edge.config.retraining import TrainedParameters
from edge.detectors.base import Detector, View
from edge.detectors.trained.planes import PlaneReader, Planes, Space
from edge.detectors.trained.sample import Frames, Sample, check_sample_size
from edge.detectors.trained.staleness import Staleness
from edge.kernels.mask_median import MaskMedian
from edge.kernels.relight import Relighter
from edge.picture import PixelBox, Plane

# A spread sample is wholly replaced in the course of this many refreshes.
REFRESHES_PER_SAMPLE = 4
FIRST_SAMPLE = 7  # frames
FIRST_SLICES = 10  # a frame: they are small, and until they are done there is no mask


class Model(Protocol):
    background: Planes

    def detect(self, planes: Planes, marks: Plane, /) -> None:
        """Set `marks` to 1 for foreground and 0 for background."""


# Yields after each slice of the work, and returns the model.
Training = Generator[None, None, Model]


class TrainedDetector(Detector):
    def __init__(
        self, parameters: TrainedParameters, fps: float, space: Space, refresh_s: float = 0
    ) -> None:
        super().__init__(fps)
        self._shared = parameters
        self._space = space
        self._refresh_s = refresh_s if parameters.retrain else 0
        self._since_sampled_s = self._since_trained_s = 0.0
        self._forget()

    @property
    def learning(self) -> bool:
        return self.model is None

    def hold(self, boxes: Sequence[PixelBox]) -> None:
        self._held: list[tuple[slice, slice]] = [
            np.s_[top:bottom, left:right] for left, top, right, bottom in boxes
        ]

    @abstractmethod
    def _train(self, frames: Frames) -> Training: ...

    def _forget(self) -> None:
        self.model: Model | None = None
        self._reader: PlaneReader | None = None
        self._fresh: Sample | None = None  # consecutive frames, still being collected
        self._spread: Sample | None = None
        self._training: Training | None = None
        self._relighter: Relighter | None = None
        self._held = []
        self._provisional = False  # the model has seen only the first frames

    def _apply(self, frame: View, elapsed_s: float) -> Plane:
        planes = self._read(frame)
        mask = np.zeros(planes.shape[1:], np.uint8)
        if self.model is not None:
            relighter = self._relighter
            self.model.detect(relighter.relight(planes) if relighter else planes, self._marks)
            self._median.apply(self._marks, mask)
            if relighter:
                relighter.learn(mask, elapsed_s)
            if self._shared.retrain:
                self._staleness.watch(planes[0], mask, self._held, elapsed_s)
        self._learn(planes, mask, elapsed_s)
        return mask

    def _fit(self, frames: Iterator[View]) -> None:
        stream = map(self._read, frames)
        first = next(stream)
        sample = Sample(first.shape, 2 * self._shared.training_frames)
        sample.add_thinned(chain([first], stream))
        self._start_training(sample)
        while self._training is not None:
            self._train_slice()

    def _read(self, frame: View) -> Planes:
        if self._reader is None:
            reader = PlaneReader(frame, self._space)
            check_sample_size(reader.planes.shape, self._shared.training_frames)
            self._reader = reader
        return self._reader.read(frame)

    def _learn(self, planes: Planes, mask: Plane, elapsed_s: float) -> None:
        if self._training is not None:
            for _ in range(FIRST_SLICES if self._provisional else 1):
                self._train_slice()
            return
        if self._spread is not None:
            self._keep_spreading(self._spread, planes, mask, elapsed_s)
        if self.model is None or self._provisional or self._staleness.lasting:
            if self._fresh is None:
                self._fresh = Sample(planes.shape, self._shared.training_frames)
            self._fresh.add(self._without_held(planes, mask))
            early = self.model is None and self._shared.retrain
            if self._fresh.full:
                self._start_training(self._fresh)
            elif early and len(self._fresh.frames) == FIRST_SAMPLE:
                self._training, self._provisional = self._train(self._fresh.frames), True
        else:
            self._fresh = None  # any change went away, so the model is still right
            if self._spread is not None and self._since_trained_s >= self._refresh_s:
                self._start_training(self._spread)

    def _keep_spreading(
        self, sample: Sample, planes: Planes, mask: Plane, elapsed_s: float
    ) -> None:
        self._since_sampled_s += elapsed_s
        self._since_trained_s += elapsed_s
        period_s = REFRESHES_PER_SAMPLE * self._refresh_s / self._shared.training_frames
        if self._since_sampled_s >= period_s:
            self._since_sampled_s = 0.0
            sample.add(self._without_held(planes, mask))

    def _without_held(self, planes: Planes, mask: Plane) -> Planes:
        """Paint the background, in the present light, over the objects that are held."""
        if self.model is not None and self._held:
            gains = self._relighter.gains if self._relighter else [1.0] * len(planes)
            for plane, known, gain in zip(planes, self.model.background, gains, strict=True):
                for box in self._held:
                    behind = np.minimum(known[box] / gain, 255)
                    np.copyto(plane[box], behind, "unsafe", mask[box] > 0)
        return planes

    def _start_training(self, sample: Sample) -> None:
        self._fresh, self._provisional = None, False
        self._spread = sample if self._refresh_s else None
        self._training = self._train(sample.frames)

    def _train_slice(self) -> None:
        try:
            if self._training is not None:
                next(self._training)
        except StopIteration as finished:
            self._serve(finished.value)

    def _serve(self, model: Model) -> None:
        assert self._reader is not None
        _, height, width = self._reader.planes.shape
        self.model, self._training = model, None
        self._marks = np.empty((height, width), np.uint8)
        self._median = MaskMedian(height, width, self._shared.median_size_for(height, width))
        if self._shared.follow_light:
            self._relighter = Relighter(model.background, self._space == "yuv")
        self._staleness = Staleness((height, width), self._shared.absorb_s)
        self._since_sampled_s = self._since_trained_s = 0.0
