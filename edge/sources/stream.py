"""A camera on the network: RTSP, or HTTP with MJPEG, MPEG-TS, MP4 or HLS."""

import errno
import logging
import ssl
import time
from collections.abc import Iterator
from typing import cast
from urllib.parse import quote, urlsplit

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from edge.config.addresses import shown
from edge.config.model import Camera
from edge.config.secrets import read_login
from edge.errors import SourceError
from edge.sources.base import STALL_S
from edge.sources.video import OPEN_ARGUMENTS, Video

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 6.0, STALL_S
# Packets come but no frame does. Some cameras send a keyframe only every 10 s or more.
_UNDECODED_S = 30.0
_MAX_LOGIN_BYTES = 127  # FFmpeg cuts a longer one short
_QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
# Over UDP a lost packet smears the picture, and a smear looks like motion.
_RTSP = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
# These have no times; FFmpeg makes some up at 25 frames a second.
_UNSTAMPED = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}

_log = logging.getLogger(__name__)


def url_with_login(camera: Camera) -> str:
    """The address for FFmpeg. It holds the password, so it is never shown."""
    parts = urlsplit(camera.source)
    username, password = read_login(camera)
    login = ""
    if username is not None or password is not None:
        login = ":".join(quote(text or "", safe="!$&'()*+,;=") for text in (username, password))
    if len(login) > _MAX_LOGIN_BYTES:
        raise SourceError(f"{shown(camera.source)}: the login is too long; use a shorter password")
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=f"{login}@{host}" if login else host).geturl()


class Backlog:
    """Notices that decoding is slower than the camera, since reads then never have to wait."""

    _WINDOW_S = 3.0
    _IDLE_S = 0.3

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._idle_s = 0.0

    def waited(self, seconds: float) -> None:
        self._idle_s += seconds
        if self._idle_s > self._IDLE_S:
            self._since, self._idle_s = time.monotonic(), 0.0

    @property
    def growing(self) -> bool:
        return time.monotonic() - self._since > self._WINDOW_S


class NetworkStream(Video):
    _shedding = False

    def _connect(self) -> InputContainer:
        scheme = urlsplit(self._camera.source).scheme
        options = _QUICK_START | (_RTSP if scheme.startswith("rtsp") else {})
        if scheme in ("rtsps", "https"):
            options["tls_verify"] = str(int(self._camera.verify_tls))
            if ca_file := ssl.get_default_verify_paths().cafile:
                options["ca_file"] = ca_file
        began = time.monotonic()
        try:
            container: InputContainer = av.open(
                url_with_login(self._camera),
                container_options=options,
                timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
                **OPEN_ARGUMENTS,
            )
        except av.FFmpegError as error:
            # The error's own text holds the URL and its password.
            raise self._refusal(error, time.monotonic() - began) from None
        names = set(container.format.name.split(","))
        self._stamped = not names & _UNSTAMPED
        self._whole = (container.size or 0) > 0 and "hls" not in names
        self.live = not (self._whole and self._stamped and (container.duration or 0) > av.time_base)
        self._segmented = "hls" in names
        self._backlog = Backlog()
        return container

    def _packets(self) -> Iterator["av.Packet[VideoStream]"]:
        count = 0
        asked = progressed = time.monotonic()
        time_s = self._time_s
        try:
            # All streams, so that sound going on without pictures does not hold this loop.
            for packet in self._container.demux():
                # At a timeout FFmpeg first hands over its last, stale packet, and then waits again.
                if time.monotonic() - asked >= READ_TIMEOUT_S:
                    raise self._stalled()
                video = packet.stream_index == self._stream.index
                if video and self._segmented:
                    self._await_turn(packet.dts)
                now = time.monotonic()
                self._backlog.waited(now - asked)
                if time_s != self._time_s or not self.live:
                    time_s, progressed = self._time_s, now
                if now - progressed > _UNDECODED_S:
                    raise self._no_frames()
                if video:
                    count += 1
                    yield cast("av.Packet[VideoStream]", packet)
                asked = time.monotonic()
        except (av.ExitError, av.TimeoutError):
            raise self._stalled() from None
        except av.FFmpegError as error:
            raise self._fault(
                f"the stream broke off ({error.strerror})", "check the camera and network"
            ) from None
        if self.live and self._whole and count <= 2:
            raise self._fault("it is a single picture", "use the address of the camera's stream")
        if self.live:
            raise self._fault("the stream has ended", "check the camera and network")

    def _await_turn(self, dts: int | None) -> None:
        """HLS comes in lumps of several seconds, which are spread out again."""
        due_s = self._times.predict(self._stamp_s(dts))
        if due_s is not None and 0 < (wait_s := due_s - self._clock.now_s()) < READ_TIMEOUT_S:
            time.sleep(wait_s)

    def _decodes(self, packet: "av.Packet[VideoStream]") -> bool:
        if self.live and self._thinner is not None and self._backlog.growing:
            if not self._shedding:
                _log.warning(
                    "%s: decoding cannot keep up, so frames are lost; use a smaller stream",
                    shown(self._camera.source),
                )
            self._shedding = True
        elif packet.is_keyframe:
            self._shedding = False
        return (packet.is_keyframe or not self._shedding) and super()._decodes(packet)

    def _changed(self, frame: VideoFrame) -> None:
        size = self.size
        super()._changed(frame)
        if self.live and self.size != size:
            # A clip's header would be wrong from here on.
            raise self._fault("its picture has changed size", "it is being opened again")

    def _stalled(self) -> SourceError:
        return self._fault("the stream has stalled", "check the camera and network")

    def _no_frames(self) -> SourceError:
        return self._fault("it sends no video that decodes", "set the camera to H.264 or MJPEG")

    def _refusal(self, error: av.FFmpegError, took_s: float) -> SourceError:
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return self._fault("the login was refused", "check username and password")
        if isinstance(error, av.HTTPNotFoundError | av.HTTPBadRequestError):
            return self._fault("it has no stream at that path", "check the URL's path")
        if error.errno == errno.ECONNREFUSED:
            return self._fault("connection refused", "check the port, and that streaming is on")
        if took_s >= OPEN_TIMEOUT_S or error.errno in (errno.ETIMEDOUT, errno.EHOSTUNREACH):
            return self._fault("no answer", "check the address, and that the camera is on")
        if isinstance(error, av.InvalidDataError):
            return self._fault("its answer is not video", "check the URL's scheme and path")
        remedy = "check the host name and the network"
        if urlsplit(self._camera.source).scheme in ("rtsps", "https") and self._camera.verify_tls:
            remedy = "check the host name; for a self-signed certificate set verify_tls = false"
        return self._fault(f"cannot connect ({error.strerror})", remedy)
