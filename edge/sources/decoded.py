"""Frames from PyAV: the decoder's planes go straight to the shrinker."""

import struct
from typing import Any, cast

import numpy as np
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from edge.picture import Image, Picture, Plane
from edge.sources.orientation import UPRIGHT, Orientation, nearest_orientation
from edge.sources.shrink import Shrinker

_UNSPECIFIED = 2
_COMMON_MATRICES = {1, 5, 6, 9}  # BT.709, BT.601 twice, BT.2020
_PLANAR_BYTES = {"gray"} | {
    f"{family}{sampling}p"
    for family in ("yuv", "yuvj")
    for sampling in (410, 411, 420, 422, 440, 444)
}


def stored_orientation(frame: VideoFrame) -> Orientation:
    """How a phone, or an editor, says that the video is to be turned."""
    # `frame.side_data` would tie the frame, and its pixels, into a reference cycle.
    matrix = SideDataContainer(frame).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
    if matrix is None:
        return UPRIGHT
    return nearest_orientation(*struct.unpack_from("=2i4x2i", bytes(matrix)))


class Layout:
    """Makes both pictures from frames of one size, pixel format and range."""

    def __init__(
        self,
        frame: VideoFrame,
        pixel_aspect: float,
        orientation: Orientation,
        analysis_width: int | None,
    ) -> None:
        self._key = _key(frame)
        self._orientation = orientation
        self._width = round(frame.width * pixel_aspect)
        self.size = orientation.size(self._width, frame.height)
        self._reformatter = None if frame.format.name in _PLANAR_BYTES else VideoReformatter()
        self._full_range = (
            frame.color_range == ColorRange.JPEG
            or frame.format.name.startswith("yuvj")
            or (frame.format.name == "gray" and frame.color_range != ColorRange.MPEG)
        )
        self._shrinker = Shrinker(
            [plane.shape for plane in self._planes(frame)],
            analysis_width,
            full_range=self._full_range,
            orientation=orientation,
            view=self.size,
        )

    def fits(self, frame: VideoFrame) -> bool:
        return _key(frame) == self._key

    def small(self, frame: VideoFrame) -> Picture:
        return self._shrinker.shrink(self._planes(frame))

    def full(self, frame: VideoFrame) -> Image:
        # A frame's own reformatter is not safe to share between threads.
        bgr = VideoReformatter().reformat(
            _plainly_tagged(frame),
            width=self._width,
            format="bgr24",
            src_color_range=self._range,
            threads=1,
        )
        return self._orientation.apply(np.array(bgr.to_ndarray(), np.uint8))

    @property
    def _range(self) -> ColorRange:
        return ColorRange.JPEG if self._full_range else ColorRange.MPEG

    def _planes(self, frame: VideoFrame) -> list[Plane]:
        if self._reformatter is not None:
            frame = self._reformatter.reformat(
                _plainly_tagged(frame),
                format="yuv420p",
                interpolation=Interpolation.AREA,
                src_color_range=self._range,
                dst_color_range=self._range,
                threads=1,
            )
        return [
            np.ndarray((plane.height, plane.width), np.uint8, plane, 0, (plane.line_size, 1))
            for plane in cast(Any, frame.planes)
        ]


def _plainly_tagged(frame: VideoFrame) -> VideoFrame:
    """FFmpeg refuses to convert a frame with a rare or reserved colour tag, as cameras may set."""
    frame.color_trc = frame.color_primaries = _UNSPECIFIED
    if frame.colorspace not in _COMMON_MATRICES:
        frame.colorspace = _UNSPECIFIED
    return frame


def _key(frame: VideoFrame) -> tuple[int, int, str, int]:
    return frame.width, frame.height, frame.format.name, frame.color_range
