"""Between the areas of the view that users see and the grid of 2x2-pixel cells."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config.model import Area, Camera
from edge.objects.track import Box
from edge.picture import Plane

Shape = tuple[int, int]  # rows and columns of pixels

_FRACTION_BITS = 8
_RESTLESS = 87  # of 255: from here on, the most is asked of a track
_MAX_RESTLESS_AREAS = 16
_MARGIN = np.ones((7, 7), np.uint8)  # users make these areas into ignore areas


def watched_cells(camera: Camera, shape: Shape) -> NDArray[np.bool_]:
    """All but the ignore areas. What is outside every zone is still followed, to fire on entry."""
    return _pixels_in(camera.ignore.values(), shape) < 4


def zone_bits(camera: Camera, shape: Shape) -> NDArray[np.uint64]:
    """For each cell, words with a bit for each zone that it lies in."""
    words = np.zeros((shape[0] // 2, shape[1] // 2, -(-len(camera.zones) // 64)), np.uint64)
    for index, zone in enumerate(camera.zones.values()):
        words[_pixels_in([zone], shape) > 0, index // 64] |= np.uint64(1 << index % 64)
    return words


def restless_boxes(unrest: Plane) -> tuple[Box, ...]:
    restless = cv2.threshold(unrest, _RESTLESS, 255, cv2.THRESH_BINARY)[1]
    outlines = cv2.findContours(
        cv2.dilate(restless, _MARGIN), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    largest = sorted(map(cv2.boundingRect, outlines), key=lambda box: -box[2] * box[3])
    rows, columns = unrest.shape
    return tuple(
        (x / columns, y / rows, width / columns, height / rows)
        for x, y, width, height in largest[:_MAX_RESTLESS_AREAS]
    )


def _pixels_in(areas: Iterable[Area], shape: Shape) -> Plane:
    """For each cell, how many of its pixels lie in any of these areas."""
    mask = np.zeros(shape, np.uint8)
    last_pixel = np.array(shape[::-1]) - 1
    # One call each, because fillPoly leaves a hole where two polygons overlap.
    for area in areas:
        # OpenCV counts from the centre of the first pixel, and the config from its corner.
        corners = np.clip(np.array(area.points) * shape[::-1] - 0.5, 0, last_pixel)
        fixed = np.rint(corners * 2**_FRACTION_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fixed], (1,), shift=_FRACTION_BITS)
    return mask[::2, ::2] + mask[::2, 1::2] + mask[1::2, ::2] + mask[1::2, 1::2]
