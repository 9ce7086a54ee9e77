"""The user's clips, each decoded once and then replayed with many settings."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.config.model import Camera
from edge.errors import ConfigError, EdgeMotionError
from edge.picture import Image, Picture
from edge.pipeline import Pipeline
from edge.replay import find_clips
from edge.rules.step import Event
from edge.sources import open_source
from edge.sources.frame import Frame

MAX_CLIPS = 1000  # in one folder
MAX_STORED_BYTES = 4 * 2**30  # about four hours of clips, on default settings
ROWS, COLUMNS = 30, 40  # of a footprint

Cells = NDArray[np.bool_]


class Outcome(NamedTuple):
    """What one camera's settings made of one clip."""

    areas: tuple[float, ...]
    """The size of each event's largest object."""
    amount: float
    """The area of every box that fired, summed over the frames."""
    footprint: Cells
    """Where the objects that fired have been."""


class Example:
    """Its small frames wait in a temporary file, so memory does not grow with the clips."""

    def __init__(
        self, path: Path, wanted: bool, camera: Camera, store: BinaryIO, tick: Callable[[], object]
    ) -> None:
        self.path = path
        self.wanted = wanted
        self._store = store
        self._tick = tick
        self._start = store.seek(0, 2)
        self._frames: list[tuple[float, bool, tuple[int, ...]]] = []
        self._outcomes: dict[bytes, Outcome] = {}
        with open_source(msgspec.structs.replace(camera, source=str(path))) as source:
            for frame in source.frames():
                store.write(b"".join(plane.tobytes() for plane in frame.small))
                self._frames.append((frame.time_s, frame.stuck, frame.small.y.shape))
                if store.tell() > MAX_STORED_BYTES:
                    raise ConfigError("the clips are too long in all; use fewer or shorter ones")
            self.aspect = source.size[0] / source.size[1]
        tick()

    def outcome(self, camera: Camera) -> Outcome:
        key = msgspec.json.encode(camera)
        if key not in self._outcomes:
            self._outcomes[key] = self._replay(camera)
            self._tick()
        return self._outcomes[key]

    def _replay(self, camera: Camera) -> Outcome:
        pipeline = Pipeline(camera)
        events: list[Event] = []
        amount = 0.0
        footprint = np.zeros((ROWS, COLUMNS), np.bool_)
        for step in map(pipeline.step, self._stored_frames()):
            events += step.events
            if step.motion:
                for x, y, width, height in step.boxes:
                    amount += width * height
                    rows = slice(int(y * ROWS), int((y + height) * ROWS + 0.99))
                    footprint[rows, int(x * COLUMNS) : int((x + width) * COLUMNS + 0.99)] = True
        events += pipeline.interrupt("shutdown")
        areas = tuple(event.area for event in events if event.event_type == "end")
        return Outcome(areas, amount, footprint)

    def _stored_frames(self) -> Iterator[Frame]:
        self._store.seek(self._start)
        for time_s, stuck, (height, width) in self._frames:
            size = height * width
            planes = np.frombuffer(self._store.read(size * 3 // 2), np.uint8)
            u, v = planes[size:].reshape(2, height // 2, width // 2)
            small = Picture(planes[:size].reshape(height, width), u, v)
            yield Frame(time_s, small, _no_full_picture, stuck)


def _no_full_picture() -> Image:
    raise LookupError("tuning keeps only the small pictures")


@contextmanager
def load_examples(
    wanted: Path, unwanted: Path, camera: Camera, tick: Callable[[], object] = lambda: None
) -> Iterator[list[Example]]:
    """`tick` is called after each pass over a clip."""
    clips = [(clip, True) for clip in _clips(wanted)] + [(clip, False) for clip in _clips(unwanted)]
    seen = set()
    for clip, _ in clips:
        if clip.resolve() in seen:
            raise ConfigError(f"{clip} is given twice; keep the two folders apart")
        seen.add(clip.resolve())
    try:
        with tempfile.TemporaryFile() as store:
            examples = [Example(clip, fires, camera, store, tick) for clip, fires in clips]
            for other in examples:
                if abs(other.aspect / examples[0].aspect - 1) > 0.05:
                    raise ConfigError(
                        f"{other.path} has another shape than {examples[0].path}; "
                        "use clips of one camera"
                    )
            yield examples
    except OSError as error:
        raise EdgeMotionError(
            f"cannot keep the decoded frames: {error.strerror}; set TMPDIR to a folder with room"
        ) from None


def _clips(folder: Path) -> list[Path]:
    clips = find_clips(folder)
    if clips == [folder]:  # no videos, but each folder in it may be a clip of images
        clips = sorted(inner for inner in folder.glob("[!.]*") if inner.is_dir())
    if not 2 <= len(clips) <= MAX_CLIPS:
        raise ConfigError(
            f"{folder} must hold 2 to {MAX_CLIPS} clips, not {len(clips)}; "
            "some are left out of the search to check its result"
        )
    return clips
