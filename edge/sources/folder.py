"""A folder of numbered images."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from edge.picture import Image
from edge.sources.base import Capture, Source
from edge.sources.shrink import picture_from_image
from edge.sources.timing import Thinner

DEFAULT_FPS = 10.0
_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}

_log = logging.getLogger(__name__)


def image_paths(folder: Path) -> list[Path]:
    """A folder's images in natural order, so 9 comes before 10. Hidden files are left out."""
    images = (
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()
    )
    return sorted(images, key=_natural_key)


def _natural_key(path: Path) -> tuple[list[str | int], str]:
    parts = re.split("([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


class ImageFolder(Source):
    live = False
    fps: float

    def _open(self) -> None:
        try:
            self._paths = image_paths(Path(self._camera.source))
        except OSError as error:
            raise self._fault(f"{error.strerror}", "let this user read the folder") from None
        self.fps = self._camera.fps or DEFAULT_FPS
        self.duration_s = len(self._paths) / self.fps
        if all(self._read(path) is None for path in self._paths):
            raise self._fault(
                "the folder holds no readable image", "give a folder of JPEG or PNG frames"
            )

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        for index, path in enumerate(self._paths):
            time_s = index / self.fps
            if not thinner.take(time_s):
                continue
            image = self._read(path)
            if image is None:
                _log.warning("%s is damaged or unreadable, and is left out", path)
                continue
            small = picture_from_image(image, self._camera.analysis_width, self._orientation)
            yield time_s, small, partial(self._orientation.apply, image)

    def _read(self, path: Path) -> Image | None:
        try:
            encoded = np.fromfile(path, np.uint8)
            self._lap("capture")
            image = cv2.imdecode(encoded, cv2.IMREAD_COLOR)  # turns it as its EXIF says
        except (OSError, cv2.error):
            return None
        self._lap("decode")
        if image is not None:
            self._set_size(image.shape[1], image.shape[0])
        return cast(Image | None, image)
