"""The grid of 4x4-pixel cells that the motion stage works on, and polygons drawn into it."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config.model import Area, Camera
from edge.kernels.cells import pack_mask
from edge.motion.result import Box
from edge.picture import Plane

CELL = 4
# For each cell, the set of its pixels that belong: bit 4 * row + column.
PixelSets = NDArray[np.uint16]

_FRACTION_BITS = 8


def grid_shape(shape: tuple[int, int]) -> tuple[int, int]:
    return -(-shape[0] // CELL), -(-shape[1] // CELL)


def as_box(left: int, top: int, right: int, bottom: int, shape: tuple[int, int]) -> Box:
    height, width = shape
    return left / width, top / height, (right - left) / width, (bottom - top) / height


def watched_pixels(camera: Camera, shape: tuple[int, int]) -> Plane:
    """All but the ignore areas. What is outside every zone is still followed, to fire on entry."""
    return ~_drawn(camera.ignore.values(), shape)


def zone_table(camera: Camera, shape: tuple[int, int]) -> NDArray[np.int64]:
    """A row (cell, zone, set of pixels) for each cell that a zone covers, sorted by cell."""
    parts = [np.empty((0, 3), np.int64)]
    for index, zone in enumerate(camera.zones.values()):
        sets = _packed(_drawn([zone], shape)).ravel()
        cells = np.flatnonzero(sets)
        parts.append(np.column_stack([cells, np.full_like(cells, index), sets[cells]]))
    table = np.concatenate(parts)
    return table[np.argsort(table[:, 0], kind="stable")]


def _drawn(areas: Iterable[Area], shape: tuple[int, int]) -> Plane:
    mask = np.zeros(shape, np.uint8)
    last_pixel = np.array(shape[::-1]) - 1
    # One call each, because fillPoly leaves a hole where two polygons overlap.
    for area in areas:
        # OpenCV counts from the centre of the first pixel, and the config from its corner.
        corners = np.clip(np.array(area.points) * shape[::-1] - 0.5, 0, last_pixel)
        fixed = np.rint(corners * 2**_FRACTION_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fixed], (255,), shift=_FRACTION_BITS)
    return mask


def _packed(mask: Plane) -> PixelSets:
    sets = np.zeros(grid_shape((mask.shape[0], mask.shape[1])), np.uint16)
    pack_mask(mask, sets)
    return sets
