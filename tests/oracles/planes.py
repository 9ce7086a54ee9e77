"""Colour conversion, medians and relighting, in plain NumPy."""

import numpy as np

from tests.oracles.cells import UNIT, block_gains, scaled


def bgr_to_yuv(planes):
    matrix = np.array([[29, 150, 77], [128, -85, -43], [-21, -107, 128]])
    offsets = np.array([128, 32895, 32895])[:, None, None]
    return ((np.tensordot(matrix, planes.astype(int), 1) + offsets) >> 8).astype(np.uint8)


def yuv_to_bgr(planes):
    matrix = np.array([[64, 113, 0], [64, -22, -46], [64, 0, 90]])
    centred = planes.astype(int) - np.array([0, 128, 128])[:, None, None]
    return np.clip((np.tensordot(matrix, centred, 1) + 32) >> 6, 0, 255).astype(np.uint8)


def window_sums(values, size):
    """Sum the last two axes over a square window, repeating the edges outwards."""
    height, width = values.shape[-2:]
    padded = np.pad(values, [(0, 0)] * (values.ndim - 2) + [(size // 2, size // 2)] * 2, "edge")
    columns = sum(padded[..., y : y + height, :] for y in range(size))
    return sum(columns[..., x : x + width] for x in range(size))


def mask_median(marks, size):
    return np.where(window_sums(marks.astype(int), size) > size * size / 2, 255, 0).astype(np.uint8)


class Relighter:
    def __init__(self, background, yuv):
        self.background, self.yuv = background.astype(int), yuv
        self.known = self.sums(self.background)
        self.offsets, self.covered, self.unlearned_s = 0 * self.background, False, 0
        self.overall, self.local = [UNIT] * 3, [UNIT + 0 * self.known[0]] * 3

    def sums(self, planes):
        """Of every fourth row of each block of 16x16."""
        rows = planes[..., ::4, :].astype(int)
        rows = np.add.reduceat(rows, np.arange(0, rows.shape[-2], 4), -2)
        return np.add.reduceat(rows, np.arange(0, rows.shape[-1], 16), -1)

    def widen(self, blocks):
        _, height, width = self.background.shape
        return blocks.repeat(16, -2).repeat(16, -1)[..., :height, :width]

    def relight(self, planes):
        owns = ((self.known + 64) * UNIT // (self.sums(planes) + 64)).clip(UNIT // 16, 6 * UNIT)
        for index, own in enumerate(owns):
            memory = 32767 if self.yuv and index else 16384
            self.overall[index], self.local[index] = block_gains(
                own, self.covered, self.local[index], self.overall[index], memory
            )
        gains = self.widen(np.array(self.local[: len(planes)]))
        self.relit = ((scaled(128 * planes.astype(int), gains) + self.offsets + 4) // 8).clip(
            0, 255
        )
        return self.relit

    def learn(self, mask, elapsed_s):
        self.covered = self.sums(mask) > 10 * 255
        self.unlearned_s += min(elapsed_s, 100)
        if self.unlearned_s >= 0.24:
            rate, self.unlearned_s = int(32767 * self.unlearned_s / (self.unlearned_s + 1)), 0
            rates = self.widen(np.where(self.covered, rate // 16, rate))
            steps = (scaled(32 * (self.background - self.relit) * (mask == 0), rates) + 1) // 2
            self.offsets = (self.offsets + steps).clip(-2040, 2040)
