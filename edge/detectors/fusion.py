"""The default detector: a background that follows the light of the blocks around it."""

from collections.abc import Iterator

import cv2
import numpy as np

from edge.config.fusion import FusionParameters
from edge.detectors.base import Detector, View
from edge.picture import Picture, Plane


class Fusion(Detector):
    def __init__(self, parameters: FusionParameters, fps: float) -> None:
        super().__init__(fps)
        self._forget()

    @property
    def learning(self) -> bool:
        return self._seen_s < 1 and self._frames < 200

    def _forget(self) -> None:
        self._seen_s = 0.0
        self._frames = 0

    def _fit(self, frames: Iterator[View]) -> None:
        for frame in frames:
            self._apply(frame, 0.1)
        self._seen_s = max(self._seen_s, 1)

    def _apply(self, frame: View, elapsed_s: float) -> Plane:
        if isinstance(frame, Picture):
            frame = frame.y
        elif frame.ndim == 3:
            frame = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        luma = frame.astype(np.float32) + 4
        if self._frames == 0:
            self._mean, self._spread = luma.copy(), np.zeros_like(luma)
        self._frames += 1
        self._seen_s += elapsed_s
        gain = cv2.medianBlur(cv2.resize(luma / self._mean, (8, 6), interpolation=3), 3)
        residual = np.abs(luma - self._mean * cv2.resize(gain, luma.shape[::-1]))
        mask = cv2.medianBlur((residual > 14 + 4 * self._spread).astype(np.uint8) * 255, 3)
        if self.learning:
            mask[:] = 0
        rate = min(elapsed_s / min(self._seen_s + 1e-6, 5), 1) * np.where(mask, 0.03, 1)
        self._mean += rate * (luma - self._mean)
        self._spread += rate * (np.minimum(residual, 20) - self._spread)
        return mask
