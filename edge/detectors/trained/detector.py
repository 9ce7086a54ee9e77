"""The life of a detector whose model is trained on a sample of frames.

Collect a sample, train on it a slice a frame, then serve. A lasting change of the scene starts
that again, and so does a timer for a sample spread over time; the old model serves meanwhile.
"""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Protocol

import numpy as np

from edge.config.retraining import TrainedParameters
from edge.detectors.base import Detector, View
from edge.detectors.trained.planes import PlaneReader, Planes, Space
from edge.detectors.trained.sample import Frames, Sample, check_sample_size
from edge.detectors.trained.scene_change import SceneChange
from edge.kernels.mask_median import MaskMedian
from edge.picture import Plane

# A spread sample is wholly replaced in the course of this many refreshes.
REFRESHES_PER_SAMPLE = 4


class Model(Protocol):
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

    @abstractmethod
    def _train(self, frames: Frames) -> Training: ...

    def _forget(self) -> None:
        self.model: Model | None = None
        self._reader: PlaneReader | None = None
        self._fresh: Sample | None = None  # consecutive frames, still being collected
        self._spread: Sample | None = None
        self._training: Training | None = None

    def _apply(self, frame: View, elapsed_s: float) -> Plane:
        planes = self._read(frame)
        mask = np.zeros(planes.shape[1:], np.uint8)
        if self.model is not None:
            self.model.detect(planes, self._marks)
            self._median.apply(self._marks, mask)
            if self._shared.retrain:
                self._change.watch(planes[0], mask, elapsed_s)
        self._learn(planes, elapsed_s)
        return mask

    def _fit(self, frames: Iterator[View]) -> None:
        stream = map(self._read, frames)
        first = next(stream)
        sample = Sample(first.shape, 2 * self._shared.training_frames)
        sample.add_thinned(chain([first], stream))
        self._start_training(sample)
        while self._training is not None:
            self._train_slice(self._training)

    def _read(self, frame: View) -> Planes:
        if self._reader is None:
            reader = PlaneReader(frame, self._space)
            check_sample_size(reader.planes.shape, self._shared.training_frames)
            self._reader = reader
        return self._reader.read(frame)

    def _learn(self, planes: Planes, elapsed_s: float) -> None:
        if self._training is not None:
            self._train_slice(self._training)
            return
        if self._spread is not None:
            self._keep_spreading(self._spread, planes, elapsed_s)
        if self.model is None or self._change.lasting:
            if self._fresh is None:
                self._fresh = Sample(planes.shape, self._shared.training_frames)
            self._fresh.add(planes)
            if self._fresh.full:
                self._start_training(self._fresh)
        else:
            self._fresh = None  # any change went away, so the model is still right
            if self._spread is not None and self._since_trained_s >= self._refresh_s:
                self._start_training(self._spread)

    def _keep_spreading(self, sample: Sample, planes: Planes, elapsed_s: float) -> None:
        self._since_sampled_s += elapsed_s
        self._since_trained_s += elapsed_s
        period_s = REFRESHES_PER_SAMPLE * self._refresh_s / self._shared.training_frames
        if self._since_sampled_s >= period_s:
            self._since_sampled_s = 0.0
            sample.add(planes)

    def _start_training(self, sample: Sample) -> None:
        self._fresh = None
        self._spread = sample if self._refresh_s else None
        self._training = self._train(sample.frames)

    def _train_slice(self, training: Training) -> None:
        try:
            next(training)
        except StopIteration as finished:
            self._serve(finished.value)

    def _serve(self, model: Model) -> None:
        assert self._reader is not None
        _, height, width = self._reader.planes.shape
        self.model, self._training = model, None
        self._marks = np.empty((height, width), np.uint8)
        self._median = MaskMedian(height, width, self._shared.median_size_for(height, width))
        # Refreshing follows drift by itself, and keeps the sample that a lasting change would drop.
        self._change = SceneChange((height, width), self._shared.absorb_s, not self._refresh_s)
        self._since_sampled_s = self._since_trained_s = 0.0
