"""Makes the small upright picture that is analysed."""

import math
from collections.abc import Sequence
from functools import lru_cache
from threading import get_ident
from typing import cast

import numpy as np

from edge.kernels.shrink import PlaneShrinker
from edge.picture import Image, Picture, Plane
from edge.sources.orientation import UPRIGHT, Orientation

_MIN_SIDE = 16
_USUAL_PIXELS = 160 * 120  # whatever the shape of the view, so that each costs the same
_FULL_RANGE = (0, 255)
_VIDEO_LUMA, _VIDEO_CHROMA = (16, 235), (16, 240)


def small_size(view: tuple[int, int], analysis_width: int | None) -> tuple[int, int]:
    """An even width and height of the view's proportions. A narrower view is not enlarged."""
    if analysis_width is None:
        analysis_width = 8 * round(math.sqrt(_USUAL_PIXELS * view[0] / view[1]) / 8)
    width = min(analysis_width, view[0]) // 2 * 2
    height = round(width * view[1] / view[0] / 2) * 2
    return max(width, _MIN_SIDE), max(height, _MIN_SIDE)


class Shrinker:
    """Shrinks the planes of one layout: Y alone, or Y, U and V with any subsampling."""

    def __init__(
        self,
        shapes: Sequence[tuple[int, ...]],
        analysis_width: int | None,
        *,
        full_range: bool = True,
        orientation: Orientation = UPRIGHT,
        view: tuple[int, int] | None = None,
    ) -> None:
        """`view` is the upright width and height, for pixels that are not square."""
        view = view or orientation.size(shapes[0][1], shapes[0][0])
        self._shape = orientation.size(*small_size(view, analysis_width))[::-1]
        self._chroma_shape = self._shape[0] // 2, self._shape[1] // 2
        self._orientation = orientation
        self._luma = PlaneShrinker(
            shapes[0], self._shape, *(_FULL_RANGE if full_range else _VIDEO_LUMA)
        )
        self._chroma = None
        if len(shapes) > 1:
            self._chroma = PlaneShrinker(
                shapes[1], self._chroma_shape, *(_FULL_RANGE if full_range else _VIDEO_CHROMA)
            )

    def shrink(self, planes: Sequence[Plane]) -> Picture:
        y = np.empty(self._shape, np.uint8)
        u, v = np.empty(self._chroma_shape, np.uint8), np.empty(self._chroma_shape, np.uint8)
        self._luma.shrink(planes[0], y)
        if self._chroma is None:
            u[:] = v[:] = 128
        else:
            self._chroma.shrink(planes[1], u)
            self._chroma.shrink(planes[2], v)
        if self._orientation == UPRIGHT:
            return Picture(y, u, v)
        return Picture(*map(self._orientation.apply, (y, u, v)))


def picture_from_image(
    image: Image, width: int | None, orientation: Orientation = UPRIGHT
) -> Picture:
    """The small picture of a BGR or grey image, `width` wide unless the image is narrower."""
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise ValueError(f"an image must be uint8 grey or BGR, not {image.dtype} {image.shape}")
    planes = [np.ascontiguousarray(image)]
    if image.ndim == 3:
        import cv2

        y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
        planes = cast(list[Plane], [y, u, v])
    shapes = tuple(plane.shape for plane in planes)
    return _image_shrinker(shapes, width, orientation, get_ident()).shrink(planes)


@lru_cache(maxsize=64)
def _image_shrinker(
    shapes: tuple[tuple[int, ...], ...], width: int | None, orientation: Orientation, thread: int
) -> Shrinker:
    # A shrinker has scratch rows, so each thread gets its own.
    return Shrinker(shapes, width, orientation=orientation)
