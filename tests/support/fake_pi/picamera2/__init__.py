"""A strict stand-in for picamera2 0.3.38 with an IMX219, for tests. It has the real one's traps:

- rows are padded with rubbish, and a released buffer is overwritten;
- a small output gets a cropped sensor mode unless one is named;
- held requests starve capture;
- after a capture times out, stop() hangs until cancel_all_and_flush();
- a failed __init__ leaks a descriptor.

Put the folder above on the path. Tests steer it through `rig`, or FAKE_PI_HANG_AT in a daemon.
"""

import os
import threading
import time
from concurrent.futures import TimeoutError
from dataclasses import dataclass, field

import cv2
import libcamera
import numpy as np

from .outputs import Output

SENSOR = (3280, 2464)
MODES = [
    {"size": size, "bit_depth": 10, "fps": fps, "crop_limits": crop}
    for size, fps, crop in [
        ((640, 480), 206.65, (1000, 752, 1280, 960)),
        ((1640, 1232), 41.85, (0, 0, *SENSOR)),
        ((1920, 1080), 47.57, (680, 692, 1920, 1080)),
        (SENSOR, 21.19, (0, 0, *SENSOR)),
    ]
]
ROW_ALIGNMENT = 128


def _noisy_grey(index):
    return np.random.default_rng(index).integers(100, 104, (120, 160, 3), np.uint8)


@dataclass
class Rig:
    cameras: list = field(
        default_factory=lambda: [{"Model": "imx219", "Id": "/base/soc/i2c0mux/i2c@1/imx219@10"}]
    )
    view: object = _noisy_grey
    """The BGR picture on the whole sensor, given the frame's number."""
    hang_at: int = int(os.environ.get("FAKE_PI_HANG_AT", -1))
    busy: bool = False
    opened: list = field(default_factory=list)


rig = Rig()


class Request:
    def __init__(self, camera, arrays, stamp_ns):
        self._camera, self.arrays, self._stamp_ns = camera, arrays, stamp_ns

    def get_metadata(self):
        assert self.arrays, "the request has been released"
        return {"SensorTimestamp": self._stamp_ns}

    def release(self):
        if not self.arrays:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        for array in self.arrays.values():
            array.flags.writeable = True
            array[:] = 7
        self.arrays = None
        self._camera.held -= 1


class MappedArray:
    def __init__(self, request, stream, reshape=True, write=True):
        self.array = request.arrays[stream]
        self.array.flags.writeable = write

    def __enter__(self):
        return self

    def __exit__(self, *_):
        del self.array


class Picamera2:
    sensor_resolution = SENSOR

    @staticmethod
    def global_camera_info():
        return rig.cameras

    def __init__(self, camera_num=0):
        self.notifyme_w = os.open(os.devnull, os.O_WRONLY)
        if camera_num >= len(rig.cameras):
            raise RuntimeError(f"No camera number {camera_num} found")
        if rig.busy or any(camera.is_open for camera in rig.opened):
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.is_open, self.started, self.held, self.frames = True, False, 0, 0
        self._config = self._encoder = None
        self._idle = threading.Event()
        self._idle.set()
        rig.opened.append(self)

    @property
    def sensor_modes(self):
        assert not self.started
        self._config = None  # asking reconfigures the camera
        return MODES

    def create_video_configuration(
        self,
        main,
        lores=None,
        colour_space=None,
        buffer_count=6,
        controls=(),
        display="main",
        sensor=(),
    ):
        assert isinstance(colour_space, libcamera.ColorSpace | None)
        streams = {"main": {"format": "XBGR8888"} | main, "lores": {"format": "YUV420"} | lores}
        for stream in streams.values():
            assert type(stream["size"]) is tuple
            stream["size"] = tuple(side - side % 2 for side in stream["size"])
        controls = {"FrameDurationLimits": (33333, 33333)} | dict(controls)
        return streams | {
            "buffer_count": buffer_count,
            "controls": controls,
            "sensor": dict(sensor),
        }

    def configure(self, config):
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        if np.greater(config["lores"]["size"], config["main"]["size"]).any():
            raise RuntimeError("lores stream dimensions may not exceed main stream")
        if np.greater(config["main"]["size"], SENSOR).any():
            raise RuntimeError(f"Invalid camera configuration: {config}")
        assert config["main"]["format"] == config["lores"]["format"] == "YUV420"
        assert set(config["sensor"]) <= {"output_size", "bit_depth"}
        wanted = config["sensor"].get("output_size", config["main"]["size"])
        self.mode = min(MODES, key=lambda mode: np.abs(np.subtract(mode["size"], wanted)).sum())
        self._config = config

    def camera_configuration(self):
        return self._config

    def start_encoder(self, encoder, output):
        if not isinstance(output, Output):
            raise RuntimeError("Must pass Output")
        encoder.start(self._config["main"]["size"], output)
        self._encoder = encoder

    def stop_encoder(self):
        self._encoder = None

    def start(self):
        if self._config is None:
            raise RuntimeError("Camera has not been configured")
        self.started, self._began_ns = True, time.monotonic_ns()

    def capture_request(self, wait=None):
        assert self.started
        if self.frames == rig.hang_at or self.held >= self._config["buffer_count"]:
            self._idle.clear()
            threading.Event().wait(None if wait is True else wait)
            raise TimeoutError
        self.frames += 1
        stamp_us = self.frames * self._config["controls"]["FrameDurationLimits"][0]
        stamp_ns = self._began_ns + 1000 * stamp_us
        time.sleep(max(stamp_ns - time.monotonic_ns(), 0) / 1e9)
        view = rig.view(self.frames)
        x, y, width, height = np.multiply(self.mode["crop_limits"], view.shape[1]) // SENSOR[0]
        view = view[y : y + height, x : x + width]
        planes = {
            name: cv2.cvtColor(cv2.resize(view, self._config[name]["size"]), cv2.COLOR_BGR2YUV_I420)
            for name in ("main", "lores")
        }
        if self._encoder:
            self._encoder.encode(planes["main"], stamp_us)
        self.held += 1
        return Request(self, {name: _padded(i420) for name, i420 in planes.items()}, stamp_ns)

    def cancel_all_and_flush(self):
        self._idle.set()

    def stop(self):
        if self.started:
            self._idle.wait()
            self.started = False

    def close(self):
        self.stop()
        assert self._encoder is None, "the encoder is still running"
        os.close(self.notifyme_w)
        self.is_open = False


def _padded(i420):
    height, width = i420.shape[0] * 2 // 3, i420.shape[1]
    stride = -(-width // ROW_ALIGNMENT) * ROW_ALIGNMENT
    padded = np.full((i420.shape[0], stride), 255, np.uint8)
    padded[:height, :width] = i420[:height]
    padded[height:].reshape(height, -1)[:, : width // 2] = i420[height:].reshape(height, -1)
    return padded
