"""Labelled footage in the folder layout of changedetection.net (CDnet)."""

import logging
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config.limits import MAX_FRAME_PIXELS
from edge.errors import EdgeMotionError
from edge.measure.scores import LABELS, MOVING, OUTSIDE
from edge.picture import Image, Plane
from edge.sources.folder import image_paths

_DEFAULT_FPS = 25.0
# The whole set is one level above its categories and two above its sequences, and CDnet's
# archive wraps it in one more.
_MAX_DEPTH = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Footage:
    """One sequence. Frames and masks go by the numbers in their file names."""

    folder: Path
    fps: float
    frames: dict[int, Path]
    truths: dict[int, Path]  # only those inside the temporal ROI
    shape: tuple[int, ...]  # height and width
    outside: NDArray[np.bool_] | None  # what the spatial ROI leaves out

    @property
    def category(self) -> str:
        return self.folder.parent.name

    @property
    def name(self) -> str:
        return f"{self.category}/{self.folder.name}".lstrip("/")

    def read_frames(self, numbers: Iterable[int]) -> Iterator[Image]:
        return (_read_image(self.frames[n], cv2.IMREAD_COLOR, self.shape) for n in numbers)

    def read_truth(self, number: int) -> Plane:
        truth = _read_image(self.truths[number], cv2.IMREAD_GRAYSCALE, self.shape)
        # A few strays along outlines are left unscored, as CDnet leaves them. Many would make
        # the score a lie: masks of 0 and 1, say, would show nothing moving.
        moving = np.count_nonzero(truth == MOVING)
        if truth.size - sum(np.count_nonzero(truth == label) for label in LABELS) > moving + 16:
            raise EdgeMotionError(
                f"{self.truths[number]} is not a CDnet mask; save it as a PNG with 255 for "
                "foreground, 0 or 50 for background, and 85 or 170 for pixels not to score"
            )
        if self.outside is not None:
            truth[self.outside] = OUTSIDE
        return truth


def find_footage(folders: Iterable[Path]) -> list[Footage]:
    """The sequences in these folders, each a sequence, a category or a whole set."""
    found: dict[Path, None] = {}
    try:
        for folder in folders:
            inside = list(_sequence_folders(folder.resolve(), _MAX_DEPTH))
            if not inside:
                raise EdgeMotionError(
                    f"{folder} holds no sequence; each needs the folders input and groundtruth"
                )
            found.update(dict.fromkeys(inside))
        sequences = [_open(folder) for folder in found]
    except OSError as error:
        raise EdgeMotionError(
            f"cannot read {error.filename}: {error.strerror}; check the path"
        ) from None
    named: dict[str, Footage] = {}
    for footage in sequences:
        if (other := named.setdefault(footage.name, footage)) is not footage:
            raise EdgeMotionError(
                f"{other.folder} and {footage.folder} share a name; score them in separate runs"
            )
    return sequences


def _entries(folder: Path) -> dict[str, Path]:
    """By lower-case name. Hidden files are what file managers leave behind."""
    paths = sorted(folder.iterdir())
    return {path.name.lower(): path for path in paths if not path.name.startswith(".")}


def _sequence_folders(folder: Path, depth: int) -> Iterator[Path]:
    entries = _entries(folder)
    if "input" in entries or "groundtruth" in entries:
        yield folder
    elif depth:
        for child in filter(Path.is_dir, entries.values()):
            yield from _sequence_folders(child, depth - 1)


def _open(folder: Path) -> Footage:
    entries = _entries(folder)
    frames = _numbered_images(entries.get("input", folder / "input"))
    truths = _numbered_images(entries.get("groundtruth", folder / "groundtruth"))
    first, last, fps = 0.0, math.inf, _DEFAULT_FPS
    if path := entries.get("temporalroi.txt"):
        first, last = _read_numbers(path, 2, "the first and last scored frame, such as 470 1700")
    if path := entries.get("fps.txt"):
        (fps,) = _read_numbers(path, 1, "one frame rate above 0, such as 25", least=1e-6)
    scored = {n: path for n, path in truths.items() if first <= n <= last and n in frames}
    if not scored:
        raise EdgeMotionError(
            f"{folder} has no frame to score; a mask in groundtruth needs the number of a frame "
            "in input, within temporalROI.txt"
        )
    shape = _read_image(frames[min(frames)], cv2.IMREAD_COLOR).shape[:2]
    outside = None
    if path := entries.get("roi.bmp") or entries.get("roi.png"):
        outside = _read_image(path, cv2.IMREAD_GRAYSCALE) == 0
        if outside.shape != shape:
            _log.warning("%s is not the frames' size, so only label 85 limits the area", path)
            outside = None
    return Footage(folder, fps, frames, scored, shape, outside)


def _numbered_images(folder: Path) -> dict[int, Path]:
    images: dict[int, Path] = {}
    for path in image_paths(folder):
        if digits := re.findall(r"[0-9]+", path.stem):
            other = images.setdefault(int(digits[-1]), path)
            if other != path:
                raise EdgeMotionError(f"{other} and {path.name} have one number; remove either")
    return dict(sorted(images.items()))


def _read_numbers(path: Path, count: int, wanted: str, least: float = 0) -> list[float]:
    try:
        numbers = [float(word) for word in path.read_text(encoding="utf-8-sig").split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(least <= number < math.inf for number in numbers):
        raise EdgeMotionError(f"{path} is not understood; it must hold {wanted}, as UTF-8 text")
    return numbers


def _read_image(path: Path, mode: int, shape: tuple[int, ...] | None = None) -> Image:
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), mode)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise EdgeMotionError(f"cannot read {path} as an image; replace or remove it")
    if image.shape[0] * image.shape[1] > MAX_FRAME_PIXELS:
        raise EdgeMotionError(f"{path} passes the limit of {MAX_FRAME_PIXELS} pixels; shrink it")
    if shape is not None and image.shape[:2] != shape:
        raise EdgeMotionError(
            f"{path} is {image.shape[1]}x{image.shape[0]}; "
            f"it must be {shape[1]}x{shape[0]}, like the sequence's first frame"
        )
    return np.asarray(image, np.uint8)
