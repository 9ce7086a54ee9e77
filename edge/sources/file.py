"""A video file."""

import logging
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edge.errors import SourceError
from edge.sources.base import Capture
from edge.sources.timing import Thinner
from edge.sources.video import OPEN_ARGUMENTS, Video

# Sound often runs on a little, and the stated length includes it.
_SHORTFALL_S = 2.0

_log = logging.getLogger(__name__)


class VideoFile(Video):
    live = False

    def _connect(self) -> InputContainer:
        try:
            # The prefix keeps a colon in the name from being read as a protocol.
            container: InputContainer = av.open(f"file:{self._camera.source}", **OPEN_ARGUMENTS)
        except FileNotFoundError:
            raise self._fault("no such file", "check the path") from None
        except PermissionError:
            raise self._fault("permission denied", "let this user read the file") from None
        except av.FFmpegError:
            raise self._no_frames() from None
        if container.format.name == "tty":  # FFmpeg would draw a text file, as a terminal does
            container.close()
            raise self._no_frames()
        return container

    def _packets(self) -> Iterator["av.Packet[VideoStream]"]:
        try:
            for packet in self._container.demux(self._stream):
                if packet.size:
                    self._last_packet = packet
                yield packet
        except av.FFmpegError:
            self._damaged += 1
            yield av.Packet()  # type: ignore[misc]

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        yield from super()._captures(thinner)
        stated_s = (self._stream.duration or 0) * self._tick_s or self.duration_s or 0
        held_s = (self._last_packet.duration or 0) * self._tick_s or 1 / (self.fps or 1)
        if self._time_s + held_s < stated_s - _SHORTFALL_S:
            _log.warning(
                "%s: the video stops at %.1f s of %.1f s; copy it again to get the rest",
                self._camera.source,
                self._time_s,
                stated_s,
            )
        elif self._damaged:
            _log.warning("%s: damaged frames were left out; copy it again", self._camera.source)

    def _no_frames(self) -> SourceError:
        return self._fault(
            "it is damaged, cut short or not a video", "check that it plays, and copy it again"
        )
