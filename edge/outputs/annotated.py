"""A copy of a clip that shows what the detector saw."""

import itertools
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from edge.config.model import Camera
from edge.errors import EdgeMotionError
from edge.picture import Image
from edge.rules.step import Step
from edge.sources.frame import Frame

_WIDTH = 640
_MILLISECOND = Fraction(1, 1000)
_RED, _GREEN, _AMBER, _GREY = (60, 60, 255), (90, 220, 90), (0, 190, 255), (150, 150, 150)


class AnnotatedVideo:
    """Writes FOLDER/NAME.annotated.mp4, under a numbered name if that one is taken."""

    def __init__(self, folder: Path, camera: Camera) -> None:
        self._camera = camera
        stem = Path(camera.source).stem
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.annotated.mp4" for n in itertools.count(1))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = next(p for name in names if not (p := folder / name).exists()).open("xb")
        except OSError as error:
            raise EdgeMotionError(f"cannot write in {folder}: {error.strerror}") from None
        self._container = av.open(self._file, "w", format="mp4")
        self._stream = self._container.add_stream("libx264", options={"preset": "veryfast"})
        self._stream.codec_context.time_base = _MILLISECOND
        self._last_ms = -1

    def __enter__(self) -> "AnnotatedVideo":
        return self

    def __exit__(self, *_: object) -> None:
        with self._file, self._container:
            self._container.mux(self._stream.encode())

    def add(self, frame: Frame, step: Step) -> None:
        time_ms = round(step.time_s * 1000)
        if time_ms <= self._last_ms:
            return
        encoder = self._stream.codec_context
        if self._last_ms < 0:
            rows, columns = step.mask.shape
            encoder.width, encoder.height = _WIDTH, max(round(_WIDTH * rows / columns / 2), 1) * 2
        self._last_ms = time_ms
        image = np.asarray(cv2.resize(frame.full(), (encoder.width, encoder.height)), np.uint8)
        self._draw(image, step)
        picture = av.VideoFrame.from_ndarray(image, format="bgr24")
        picture.pts, picture.time_base = time_ms, _MILLISECOND
        self._container.mux(self._stream.encode(picture))

    def _draw(self, image: Image, step: Step) -> None:
        size = image.shape[1], image.shape[0]
        foreground = cv2.resize(step.mask, size) > 127
        image[foreground] = image[foreground] // 2 + np.array(_RED, np.uint8) // 2
        areas = [(area, _GREY) for area in self._camera.ignore.values()] + [
            (zone, _RED if key in step.zones else _GREEN)
            for key, zone in self._camera.zones.items()
        ]
        for area, colour in areas:
            cv2.polylines(image, [np.multiply(area.points, size).astype(np.int32)], True, colour, 2)
        for boxes, colour in ((step.restless, _GREY), (step.boxes, _AMBER)):
            for box in boxes:
                cv2.rectangle(image, np.multiply(box, size * 2).astype(int).tolist(), colour, 2)
        if step.motion:
            cv2.putText(image, "MOTION", (12, 32), cv2.FONT_HERSHEY_SIMPLEX, 0.9, _RED, 2)
