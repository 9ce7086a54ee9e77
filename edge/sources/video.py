"""Encoded video through PyAV: what files and network streams share."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from edge.errors import SourceError
from edge.sources.base import Capture, Source
from edge.sources.decoded import Layout, stored_orientation
from edge.sources.tap import MICROSECOND, Packet, Track
from edge.sources.timing import LiveClock, Thinner, Timeline

_FALLBACK_FPS = 25.0  # FFmpeg's own, for video that states no rate and no times
_MAX_FPS = 240  # a higher figure is the clock's rate, not the camera's
_JOIN_S = 10.0
_MAX_UNOFFERED = 256
_MAX_PIXEL_ASPECT = 4
# Before PyAV 19, a title that is not UTF-8 stops a file from opening.
OPEN_ARGUMENTS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


class Video(Source):
    _stamped = True
    """Packets carry true times. Otherwise a frame's time is when it arrives."""
    _thinner: Thinner | None = None
    _damaged = 0

    @abstractmethod
    def _connect(self) -> InputContainer: ...

    @abstractmethod
    def _packets(self) -> Iterator["av.Packet[VideoStream]"]:
        """The packets of `_stream`. An empty one flushes the decoder."""

    @abstractmethod
    def _no_frames(self) -> SourceError: ...

    def _open(self) -> None:
        self._container = self._resources.enter_context(self._connect())
        self._stream = stream = self._pick_stream()
        self._decoder = stream.codec_context
        self._decoder.thread_count = 1
        self._set_size(self._decoder.width, self._decoder.height)
        if self._stamped:
            self.fps = self._rate()
        # AVI stores no order of showing, so FFmpeg's pts are guesses that reordering makes wrong.
        self._by_dts = self._container.format.name == "avi" and self._decoder.has_b_frames
        if not self.live and self._container.duration:
            self.duration_s = self._container.duration / av.time_base
        self._tick_s = float(stream.time_base)
        # In formats such as MPEG-TS, recordings are joined end to end with their stamps unchanged.
        joinable = self._container.format.flags & av.format.Flags.ts_discont.value
        timeline = Timeline(self.fps or _FALLBACK_FPS, _JOIN_S if joinable else math.inf)
        self._times: LiveClock | Timeline = self._clock if self.live else timeline
        self._time_s = 0.0
        self._unoffered: deque[av.Packet[VideoStream]] = deque(maxlen=_MAX_UNOFFERED)

        # Only a decoded frame tells how the video is turned, and that it decodes at all.
        rest = self._decode()
        # Left suspended, it would keep the decoder's memory until a full garbage collection.
        self._resources.callback(rest.close)
        first = next(rest, None)
        if first is None:
            raise self._no_frames()
        self._decoded: Iterator[VideoFrame] = chain(iter([first]), rest)
        self._orientation = stored_orientation(first).then(self._orientation)
        self._lay_out(first)
        if self._tap is not None:
            tick = Fraction(stream.time_base.numerator, stream.time_base.denominator)
            size, tick = (first.width, first.height), tick if self._stamped else MICROSECOND
            self._track = Track(stream, size, tick, self._orientation)

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        last_pts = None
        for frame in self._decoded:
            self._exposed |= frame.key_frame or (last_pts is not None and frame.pts == last_pts)
            last_pts = frame.pts
            self._time_s = self._times.place(
                self._stamp_s(frame.dts if self._by_dts else frame.pts)
            )
            self._thinner = thinner
            if self._unoffered:
                self._offer()
            if thinner.take(self._time_s):
                if not self._layout.fits(frame):
                    self._changed(frame)
                yield self._time_s, self._layout.small(frame), partial(self._layout.full, frame)
                self._exposed = False
        self._offer()

    def _changed(self, frame: VideoFrame) -> None:
        self._lay_out(frame)

    def _decodes(self, packet: "av.Packet[VideoStream]") -> bool:
        """Whether to give a packet to the decoder, which may be told to pass over it."""
        if self._thinner is None or self._sparing is None or not packet.size:
            return True
        time_s = self._times.predict(self._stamp_s(packet.pts))
        needed = time_s is None or self._thinner.needs(time_s)
        if self._sparing == "unreferenced":
            self._decoder.skip_frame = "DEFAULT" if needed else "NONREF"
            return True
        return needed

    def _decode(self) -> Generator[VideoFrame, None, None]:
        for packet in self._packets():
            if self._tap is not None and packet.size:
                self._keep(packet)
            self._lap("capture")
            try:
                frames = self._decoder.decode(packet) if self._decodes(packet) else []
            except av.FFmpegError:
                self._damaged += 1  # The decoder finds its feet at the next keyframe.
                continue
            self._lap("decode")
            if not frames and self._thinner is not None:
                self._thinner.spared()
            yield from frames

    def _pick_stream(self) -> VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        streams = [s for s in self._container.streams.video if not s.disposition & cover_art]
        if not streams:
            raise self._fault("it holds no video", "choose a source with a picture")
        if streams[0].codec_context is None:
            raise self._fault("its video codec is unknown", "use H.264, H.265 or MJPEG")
        return streams[0]

    def _rate(self) -> float | None:
        # A bare H.264 file has no times, and often no rate, so there the setting decides.
        bare = self._container.format.flags & av.format.Flags.no_timestamps.value
        rates = (
            self._camera.fps if bare else None,
            self._stream.guessed_rate,
            self._stream.average_rate,
        )
        return next((float(rate) for rate in rates if rate and float(rate) <= _MAX_FPS), None)

    def _lay_out(self, frame: VideoFrame) -> None:
        self._set_size(frame.width, frame.height)
        aspect = float(self._stream.sample_aspect_ratio or 1)
        if max(aspect, 1 / aspect) > _MAX_PIXEL_ASPECT:
            aspect = 1
        try:
            self._layout = Layout(frame, aspect, self._orientation, self._camera.analysis_width)
        except av.FFmpegError:
            raise self._fault(f"its {frame.format.name} pixels do not convert", "use YUV") from None
        self.size = self._layout.size
        # A frame that is neither analysed nor referred to by another need not be decoded.
        self._sparing: str | None = None
        if self._decoder.name == "mjpeg":
            self._sparing = "any"
        elif self._decoder.name == "h264" and self._decoder.has_b_frames:
            self._sparing = None if frame.interlaced_frame or self._by_dts else "unreferenced"

    def _stamp_s(self, pts: int | None) -> float | None:
        return pts * self._tick_s if pts is not None and self._stamped else None

    def _keep(self, packet: "av.Packet[VideoStream]") -> None:
        if not self._stamped:
            packet.pts = packet.dts = round(self._clock.now_s() / MICROSECOND)
        self._unoffered.append(packet)

    def _offer(self) -> None:
        while self._tap is not None and self._unoffered:
            packet = self._unoffered.popleft()
            data, keyframe = bytes(packet), packet.is_keyframe
            self._tap(Packet(self._track, data, keyframe, self._time_s, packet.pts, packet.dts))
