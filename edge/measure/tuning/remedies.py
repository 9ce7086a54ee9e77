"""Changes that might silence the clips that should not fire. Each reads what those clips did."""

import math
from collections.abc import Sequence
from itertools import count

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from edge.config.limits import MAX_AREAS, MAX_POLYGON_POINTS
from edge.config.model import Area, Camera
from edge.measure.tuning.examples import COLUMNS, ROWS, Cells, Example

_PREFIX = "tuned_"
_MOST_IGNORED = 0.4  # of the view; more would hide a fault rather than mend it
_SIZE_MARGIN = 1.5


def ignore_all(camera: Camera, examples: Sequence[Example]) -> Camera:
    """Ignore every place where something unwanted fired."""
    return _ignoring(camera, _hits(camera, examples) >= 1)


def ignore_recurring(camera: Camera, examples: Sequence[Example]) -> Camera:
    """Ignore the places that most of the false events share: the road, but not one cat's path."""
    hits = _hits(camera, examples)
    return _ignoring(camera, hits >= max(2, (hits.max() + 1) // 2))


def limit_size(camera: Camera, examples: Sequence[Example]) -> Camera:
    """Put a limit between the visitors' sizes and the others', and nearer to the others'."""
    visitors: list[float] = []
    others: list[float] = []
    for example in examples:
        areas = example.outcome(camera).areas
        if not example.wanted:
            others += areas
        elif areas:
            visitors.append(max(areas))
    if not visitors:
        return camera
    least, most = camera.min_area, camera.max_area
    if small := max((area for area in others if area < min(visitors)), default=0):
        least = max(least, min(small * _SIZE_MARGIN, math.sqrt(small * min(visitors))))
    if large := min((area for area in others if area > max(visitors)), default=0):
        most = min(most, max(large / _SIZE_MARGIN, math.sqrt(large * max(visitors))))
    least, most = (
        new if new == old else float(f"{new:.2g}")
        for new, old in ((least, camera.min_area), (most, camera.max_area))
    )
    return replace(camera, min_area=least, max_area=most) if least < most else camera


def tuned_share(camera: Camera) -> float:
    """How much of the view the areas from this and earlier runs hide."""
    hidden = np.zeros((400, 400), np.uint8)
    for key, area in camera.ignore.items():
        if key.startswith(_PREFIX):
            cv2.fillPoly(hidden, [np.rint(np.array(area.points) * 400).astype(np.int32)], (1,))
    return float(hidden.mean())


def _hits(camera: Camera, examples: Sequence[Example]) -> NDArray[np.int_]:
    footprints = [example.outcome(camera).footprint for example in examples if not example.wanted]
    return np.asarray(np.sum(footprints, axis=0), np.int_)


def _ignoring(camera: Camera, cells: Cells) -> Camera:
    # The next car will not drive exactly where these did: bridge gaps, reach an edge that is
    # near, and add a cell all round.
    wide = cv2.dilate(cells.astype(np.uint8), np.ones((7, 7), np.uint8))
    padded = cv2.erode(wide, np.ones((5, 5), np.uint8))
    outlines = cv2.findContours(
        # Twice as fine and one point more, so that an outline runs along the cells' edges.
        cv2.dilate(
            np.pad(padded.repeat(2, 0).repeat(2, 1), ((0, 1), (0, 1))), np.ones((2, 2), np.uint8)
        ),
        cv2.RETR_EXTERNAL,
        cv2.CHAIN_APPROX_SIMPLE,
    )[0]
    shapes = [_tidied(outline) for outline in outlines]
    keys = (key for key in (f"{_PREFIX}{n}" for n in count(1)) if key not in camera.ignore)
    areas = {
        key: Area(
            tuple(
                (round(x / 2 / COLUMNS, 3), round(y / 2 / ROWS, 3))
                for x, y in shape.reshape(-1, 2).tolist()
            )
        )
        for shape, key in zip(shapes, keys, strict=False)
    }
    wider = replace(camera, ignore=camera.ignore | areas)
    modest = tuned_share(wider) <= _MOST_IGNORED and len(wider.ignore) <= MAX_AREAS
    return wider if modest else camera


def _tidied(outline: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """The simplest shape that adds little: a rectangle, the hull, or the outline itself."""
    x, y, width, height = cv2.boundingRect(outline)
    right, bottom = x + width - 1, y + height - 1
    rectangle = np.array([(x, y), (right, y), (right, bottom), (x, bottom)], np.int32)
    for shape in (rectangle, cv2.convexHull(outline)):
        if cv2.contourArea(shape) <= 1.2 * cv2.contourArea(outline):
            return shape
    simpler = cv2.approxPolyDP(outline, 1, closed=True)
    return simpler if 3 <= len(simpler) <= MAX_POLYGON_POINTS else rectangle
