"""A Raspberry Pi camera, through picamera2."""

import io
import os
from collections.abc import Iterator
from concurrent.futures import TimeoutError as CaptureTimeout
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from edge.errors import SourceError
from edge.sources.base import STALL_S, Capture
from edge.sources.sensor import Sensor, i420_image, i420_planes, picture_size, sensor_fps
from edge.sources.shrink import Shrinker, small_size
from edge.sources.tap import MICROSECOND, Packet, Tap, Track
from edge.sources.timing import Thinner

DEVICES = Path("/dev")
_BUFFERS = 4
_LONGEST_FRAME_US = 100_000  # at night a faster camera slows to this, to gather light
_BITS_A_PIXEL = 0.15
# OV5647's whole-sensor modes differ by a few border pixels.
_WHOLE_VIEW = 0.99


def import_picamera2() -> ModuleType:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")  # it would repeat at every retry
    try:
        import picamera2
    except ModuleNotFoundError as error:
        raise SourceError(
            f"picamera: {error.name} is not installed; run `sudo apt install python3-picamera2` "
            "and use a venv made with --system-site-packages"
        ) from None
    except (ImportError, ValueError) as error:
        detail = " ".join(str(error).split())[:200]
        if "numpy" in str(error).lower():
            raise SourceError(
                f"picamera: picamera2 was built for another numpy ({detail}); "
                "run `pip uninstall numpy` in the venv so that the system's is used"
            ) from None
        raise SourceError(
            f"picamera: picamera2 does not load ({detail}); run `sudo apt full-upgrade`"
        ) from None
    module: ModuleType = picamera2
    return module


def whole_view_mode(modes: list[dict[str, Any]], width: int, fps: float) -> dict[str, Any]:
    """The cheapest mode that sees the whole sensor. Left alone, picamera2 picks a cropped one."""

    def seen(mode: dict[str, Any]) -> int:
        return int(mode["crop_limits"][2] * mode["crop_limits"][3])

    whole = [mode for mode in modes if seen(mode) >= _WHOLE_VIEW * max(map(seen, modes))]
    return min(whole, key=lambda m: (m["fps"] < fps, m["size"][0] < width, m["size"][0]))


class PiCamera(Sensor):
    fps: float

    def _open(self) -> None:
        self._library = import_picamera2()
        self._device = device = self._acquire(int(self._camera.source.partition(":")[2] or 0))
        self._resources.callback(self._close)
        self.fps = sensor_fps(self._camera)
        try:
            device.configure(self._configuration())
            self._main_size = device.camera_configuration()["main"]["size"]
            self._set_size(*self._main_size)
            if self._tap is not None:
                self._start_encoder(self._tap)
            device.start()
        except (RuntimeError, OSError) as error:
            raise self._fault(
                f"it will not start ({str(error).partition(':')[0]})", "try a smaller size or fps"
            ) from None

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        width, height = size = self._device.camera_configuration()["lores"]["size"]
        shrinker = Shrinker(
            [(height, width), (height // 2, width // 2)],
            self._camera.analysis_width,
            full_range=False,
            orientation=self._orientation,
            view=self.size,
        )
        while True:
            try:
                request = self._device.capture_request(wait=STALL_S + 1 / self.fps)
            except CaptureTimeout:
                raise self._fault("it has stopped sending frames", "check its cable") from None
            try:
                stamp_ns = request.get_metadata().get("SensorTimestamp")
                time_s = self._due(thinner, None if stamp_ns is None else stamp_ns / 1e9)
                if time_s is None:
                    continue
                with self._library.MappedArray(request, "main", write=False) as main:
                    full = partial(
                        i420_image, main.array.copy(), self._main_size[0], self._orientation
                    )
                self._lap("capture")
                with self._library.MappedArray(request, "lores", write=False) as lores:
                    small = shrinker.shrink(i420_planes(lores.array, size))
            finally:
                request.release()
            yield time_s, small, full

    def _acquire(self, number: int) -> Any:
        picamera = self._library.Picamera2
        if number >= len(picamera.global_camera_info()):
            # libcamera lists no camera that it may not open.
            if any(not os.access(node, os.R_OK | os.W_OK) for node in DEVICES.glob("media*")):
                raise self._fault("permission denied", "add this user to the video group")
            raise self._fault(
                "no such camera", "check its cable, and `rpicam-hello --list-cameras`"
            )
        # Made in two steps: a failed __init__ leaks a descriptor, and retries would use up all.
        device = picamera.__new__(picamera)
        try:
            device.__init__(number)
        except RuntimeError:
            with suppress(AttributeError):
                os.close(device.notifyme_w)
            raise self._fault("it is busy", "stop the other program that uses it") from None
        except OSError as error:
            raise self._fault(
                f"cannot get buffers ({error.strerror})", "add this user to the video group"
            ) from None
        return device

    def _configuration(self) -> Any:
        import libcamera

        modes = [mode for mode in self._device.sensor_modes if "crop_limits" in mode]
        if not modes:
            raise self._fault("it is a USB camera", "use its path under /dev/v4l as the source")
        main = self._camera.size or picture_size(self._camera, self._device.sensor_resolution)
        mode = whole_view_mode(modes, main[0], self.fps)
        # Twice the analysed size, so that the last halving averages noise away.
        small = small_size(self._orientation.size(*main), self._camera.analysis_width)
        width, height = self._orientation.size(*small)
        lores = min(2 * width, main[0]), min(2 * height, main[1])
        frame_us = round(1e6 / self.fps)
        return self._device.create_video_configuration(
            main={"size": main, "format": "YUV420"},
            lores={"size": lores, "format": "YUV420"},
            sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
            colour_space=libcamera.ColorSpace.Smpte170m(),
            buffer_count=_BUFFERS + 2 * (self._tap is not None),  # the encoder holds some
            controls={"FrameDurationLimits": (frame_us, max(frame_us, _LONGEST_FRAME_US))},
            display=None,
        )

    def _start_encoder(self, tap: Tap) -> None:
        import av
        from picamera2.encoders import H264Encoder
        from picamera2.outputs import Output

        track: Track | None = None

        def offer(data: bytes, keyframe: bool = True, stamp_us: int = 0, *rest: object) -> None:
            nonlocal track
            if track is None and keyframe:
                with av.open(io.BytesIO(data), "r", "h264") as first:
                    stream = first.streams.video[0]
                    track = Track(stream, self._main_size, MICROSECOND, self._orientation)
            if track is not None:
                tap(Packet(track, bytes(data), keyframe, self._clock.now_s(), stamp_us, stamp_us))

        output = Output()
        output.outputframe = offer
        width, height = self._main_size
        rate = max(round(self.fps), 1)
        encoder = H264Encoder(
            bitrate=round(width * height * rate * _BITS_A_PIXEL),
            repeat=True,
            iperiod=rate,
            framerate=rate,
        )
        self._device.start_encoder(encoder, output)

    def _close(self) -> None:
        # After a timeout the capture is still queued, and stop() would wait behind it for ever.
        self._device.cancel_all_and_flush()
        try:
            self._device.stop()
            self._device.stop_encoder()
        finally:
            self._device.close()
