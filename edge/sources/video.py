"""Encoded video through PyAV: what files and network streams share."""

from abc import abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import chain

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from edge.errors import SourceError
from edge.sources.base import Capture, Source
from edge.sources.decoded import Layout, stored_orientation
from edge.sources.tap import Packet, Track
from edge.sources.timing import Thinner, Timeline

_FALLBACK_FPS = 25.0  # FFmpeg's own, for video that states no rate and no times


class Video(Source):
    _thinner: Thinner | None = None
    _track: Track | None = None

    @abstractmethod
    def _connect(self) -> InputContainer: ...

    @abstractmethod
    def _packets(self) -> Iterator["av.Packet[VideoStream]"]:
        """The packets of `_stream`. The last is empty, and flushes the decoder."""

    @abstractmethod
    def _no_frames(self) -> SourceError: ...

    def _open(self) -> None:
        self._container = self._resources.enter_context(self._connect())
        self._stream = stream = self._pick_stream()
        decoder = stream.codec_context
        decoder.thread_count = 1
        self._set_size(decoder.width, decoder.height)
        self.fps = float(stream.average_rate or stream.guessed_rate or 0) or None
        if not self.live and self._container.duration:
            self.duration_s = self._container.duration / av.time_base
        self._tick_s = float(stream.time_base)
        self._timeline = Timeline(self.fps or _FALLBACK_FPS)
        self._time_s = 0.0

        # Only a decoded frame tells how the video is turned, and that it decodes at all.
        self._early: list[av.Packet[VideoStream]] = []
        self._decoded = self._decode()
        first = next(self._decoded, None)
        if first is None:
            raise self._no_frames()
        self._orientation = stored_orientation(first).then(self._orientation)
        self._lay_out(first)
        self._decoded = chain([first], self._decoded)

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        self._thinner = thinner
        for frame in self._decoded:
            self._time_s = self._place(None if frame.pts is None else frame.pts * self._tick_s)
            if not self._layout.fits(frame):
                self._lay_out(frame)
            if self._early:
                self._offer_early()
            if thinner.take(self._time_s):
                yield self._time_s, self._layout.small(frame), partial(self._layout.full, frame)

    def _place(self, stamp_s: float | None) -> float:
        return self._timeline.place(stamp_s)

    def _pick_stream(self) -> VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        streams = [s for s in self._container.streams.video if not s.disposition & cover_art]
        if not streams:
            raise self._fault("it holds no video", "choose a source with a picture")
        if streams[0].codec_context is None:
            raise self._fault("its video codec is unknown", "use H.264, H.265 or MJPEG")
        return streams[0]

    def _decode(self) -> Iterator[VideoFrame]:
        decoder = self._stream.codec_context
        for packet in self._packets():
            if self._tap is not None and packet.size:
                self._early.append(packet)
            self._lap("capture")
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                continue  # One damaged frame. The decoder finds its feet at the next keyframe.
            self._lap("decode")
            yield from frames

    def _lay_out(self, frame: VideoFrame) -> None:
        self._set_size(frame.width, frame.height)
        aspect = float(self._stream.sample_aspect_ratio or 1)
        self._layout = Layout(
            frame,
            aspect if 1 / 4 <= aspect <= 4 else 1,
            self._orientation,
            self._camera.analysis_width,
        )
        if self._tap is not None:
            base = self._stream.time_base
            self._track = Track(
                self._stream, Fraction(base.numerator, base.denominator), self._orientation
            )

    def _offer_early(self) -> None:
        assert self._tap is not None and self._track is not None
        for packet in self._early:
            self._tap(
                Packet(
                    self._track,
                    bytes(packet),
                    packet.is_keyframe,
                    self._time_s,
                    packet.pts,
                    packet.dts,
                )
            )
        self._early.clear()
