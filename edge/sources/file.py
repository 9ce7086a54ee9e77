"""A video file."""

import logging
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edge.errors import SourceError
from edge.sources.video import Video

_log = logging.getLogger(__name__)


class VideoFile(Video):
    live = False

    def _connect(self) -> InputContainer:
        try:
            # The prefix keeps a colon in the name from being read as a protocol.
            return av.open(f"file:{Path(self._camera.source)}")
        except FileNotFoundError:
            raise self._fault("no such file", "check the path") from None
        except PermissionError:
            raise self._fault("permission denied", "let this user read the file") from None
        except av.FFmpegError:
            raise self._no_frames() from None

    def _packets(self) -> Iterator["av.Packet[VideoStream]"]:
        return self._container.demux(self._stream)

    def _no_frames(self) -> SourceError:
        return self._fault(
            "it is damaged, cut short or not a video", "check that it plays, and copy it again"
        )
