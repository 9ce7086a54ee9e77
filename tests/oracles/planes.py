"""Colour conversion and medians, in plain NumPy."""

import numpy as np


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
