"""A scene is a backdrop, the layers that act on it in turn, and the times of its visits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from edge.picture import Image
from edge.scenes.backdrop import front_yard

# Changes a BGR picture in place, given the time and the scene's random numbers.
Layer = Callable[[Image, float, np.random.Generator], None]
Visit = tuple[float, float]


@dataclass(frozen=True)
class Scene:
    seconds: float
    layers: tuple[Layer, ...] = ()
    visits: tuple[Visit, ...] = ()
    """When something that should fire an event comes and goes."""
    seed: int = 0
    size: tuple[int, int] = (640, 480)
    fps: float = 10

    def frames(self) -> Iterator[tuple[float, Image]]:
        """Yield each frame's time and its own BGR picture. Every call gives the same frames."""
        backdrop = np.asarray(
            cv2.resize(front_yard(self.seed), self.size, interpolation=cv2.INTER_AREA), np.uint8
        )
        rng = np.random.default_rng(self.seed)
        for index in range(round(self.seconds * self.fps)):
            time_s, image = index / self.fps, backdrop.copy()
            for layer in self.layers:
                layer(image, time_s, rng)
            yield time_s, image


def write_clip(scene: Scene, path: Path | str) -> None:
    """Encode a scene as H.264, with a key frame every two seconds as cameras send it."""
    import av  # slow to import, and only clips need it

    with av.open(str(path), "w") as clip:
        stream = clip.add_stream(
            "libx264",
            rate=Fraction(scene.fps).limit_denominator(1001),
            options={"crf": "23", "preset": "ultrafast", "g": str(max(round(2 * scene.fps), 1))},
        )
        stream.codec_context.width, stream.codec_context.height = scene.size
        for _, image in scene.frames():
            planes = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), np.uint8)
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        clip.mux(stream.encode())
