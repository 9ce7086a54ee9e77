"""A Jetson's CSI camera, through a gst-launch child, since pip's OpenCV has no GStreamer."""

import fcntl
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np

from edge.errors import SourceError
from edge.picture import Plane
from edge.sources.base import STALL_S, Capture
from edge.sources.sensor import Sensor, i420_image, i420_planes, picture_size, sensor_fps
from edge.sources.shrink import Shrinker
from edge.sources.timing import Thinner

START_S = 15.0
_DEFAULT_SIZE = (1920, 1080)
_PIPE_BYTES = 1 << 20
_REMARKS_KEPT = 4096
# What the child may say, in lower case, with the cause and the remedy.
_COMPLAINTS = (
    ("no element", "GStreamer lacks NVIDIA's plugins", "install nvidia-l4t-gstreamer"),
    ("permission denied", "permission denied", "add this user to the video group"),
    (
        "connecting to nvargus-daemon failed",
        "cannot reach nvargus-daemon",
        "start it, and let this service see /tmp/argus_socket",
    ),
    ("no cameras available", "no such camera", "check its cable and device-tree overlay"),
    ("invalid camera device", "no such camera", "check the number after jetson:"),
    (
        "failed to create capturesession",
        "it is busy",
        "stop the other program that uses it, or restart nvargus-daemon",
    ),
)


class JetsonCamera(Sensor):
    fps: float

    def _open(self) -> None:
        self.fps = sensor_fps(self._camera)
        # GStreamer pads rows to four bytes, which this width never needs.
        self._raw_size = picture_size(self._camera, self._camera.size or _DEFAULT_SIZE)
        self._set_size(*self._raw_size)
        self._remarks = b""
        # Argus prints to stdout, so the frames get a descriptor of their own.
        self._frames, child_end = os.pipe()
        try:
            with suppress(OSError):  # fewer wake-ups, if the system allows it
                fcntl.fcntl(child_end, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            self._child = subprocess.Popen(
                ["gst-launch-1.0", "--quiet", *self._pipeline(child_end).split()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[child_end],
            )
        except OSError:
            os.close(self._frames)
            raise self._fault("gst-launch-1.0 is missing", "install gstreamer1.0-tools") from None
        finally:
            os.close(child_end)
        self._resources.callback(self._close)
        self._read(START_S)

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        width, height = self._raw_size
        shrinker = Shrinker(
            [(height, width), (height // 2, width // 2)],
            self._camera.analysis_width,
            full_range=False,
            orientation=self._orientation,
        )
        while True:
            buffer = self._read(STALL_S + 1 / self.fps)
            self._lap("capture")
            if (time_s := self._due(thinner)) is not None:
                small = shrinker.shrink(i420_planes(buffer, self._raw_size))
                yield time_s, small, partial(i420_image, buffer, width, self._orientation)

    def _pipeline(self, descriptor: int) -> str:
        number = int(self._camera.source.partition(":")[2] or 0)
        sensor = "width={},height={}".format(*(self._camera.size or _DEFAULT_SIZE))
        copied = "width={},height={}".format(*self._raw_size)
        rate = Fraction(self.fps).limit_denominator(1001)
        return (
            f"nvarguscamerasrc sensor-id={number}"
            f" ! video/x-raw(memory:NVMM),{sensor},framerate={rate.numerator}/{rate.denominator}"
            f" ! nvvidconv ! video/x-raw,format=I420,{copied}"
            f" ! queue leaky=downstream max-size-buffers=1 ! fdsink fd={descriptor} sync=false"
        )

    def _read(self, timeout_s: float) -> Plane:
        assert self._child.stdout is not None
        width, height = self._raw_size
        buffer = np.empty((height * 3 // 2, width), np.uint8)
        rest = buffer.data.cast("B")
        said = self._child.stdout.fileno()
        poll = select.poll()
        for descriptor in (said, self._frames):
            poll.register(descriptor, select.POLLIN)
        deadline = time.monotonic() + timeout_s
        while rest:
            if (left_s := deadline - time.monotonic()) <= 0:
                raise self._diagnosis("it sends no frames")
            ready = dict(poll.poll(left_s * 1000))
            # Its last words are read before its end is acted on.
            if said in ready:
                remark = os.read(said, _REMARKS_KEPT)
                self._remarks = (self._remarks + remark)[-_REMARKS_KEPT:]
                if not remark:
                    poll.unregister(said)
            elif self._frames in ready:
                if not (count := os.readv(self._frames, [rest])):
                    raise self._diagnosis("GStreamer has stopped")
                rest = rest[count:]
        return buffer

    def _diagnosis(self, otherwise: str) -> SourceError:
        remarks = self._remarks.decode(errors="replace").lower()
        for words, cause, remedy in _COMPLAINTS:
            if words in remarks:
                return self._fault(cause, remedy)
        return self._fault(otherwise, "check its cable, and that it offers this size and fps")

    def _close(self) -> None:
        os.close(self._frames)
        with self._child as child:
            child.send_signal(signal.SIGINT)  # lets Argus close its session
            try:
                child.wait(1)
            except subprocess.TimeoutExpired:
                child.kill()
