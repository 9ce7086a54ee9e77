"""A USB camera, through OpenCV's Video4Linux backend."""

import errno
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import cv2

from edge.picture import Image
from edge.sources import v4l2
from edge.sources.base import STALL_S, Capture
from edge.sources.sensor import Sensor
from edge.sources.shrink import picture_from_image
from edge.sources.timing import Thinner

_DEFAULT_SIZE = (640, 480)
_NOT_A_CAMERA = ("it is not a camera", "run `edge-motion doctor` to list the cameras")
_ABSENT = ("no such camera", "plug it in; `edge-motion doctor` lists the cameras")
_DENIED = ("permission denied", "add this user to the video group")
_FAULTS = {
    errno.ENOENT: _ABSENT,
    errno.ENODEV: _ABSENT,
    errno.ENXIO: _ABSENT,
    errno.EACCES: _DENIED,
    errno.EPERM: _DENIED,
    errno.EBUSY: ("it is busy", "stop the other program that uses it"),
}


class UsbCamera(Sensor):
    def _open(self) -> None:
        source = self._camera.source
        path = Path(f"/dev/video{int(source)}" if source.isdigit() else source)
        try:
            if not v4l2.describe(path).captures:
                raise self._fault(*_NOT_A_CAMERA)
            v4l2.check_free(path)
        except OSError as error:
            raise self._fault(*_FAULTS.get(error.errno or 0, _NOT_A_CAMERA)) from None

        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(round(STALL_S)))
        self._device = device = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
        self._resources.callback(device.release)
        if not device.isOpened():
            raise self._fault(
                "it offers no usable format", "for a ribbon-cable camera use picamera or jetson"
            )
        width, height = self._camera.size or _DEFAULT_SIZE
        if width * height > _DEFAULT_SIZE[0] * _DEFAULT_SIZE[1]:
            # Uncompressed, larger frames get only a few a second through USB 2.
            device.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
        device.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        if self._camera.fps is not None:
            device.set(cv2.CAP_PROP_FPS, self._camera.fps)
        # The camera takes the nearest that it has.
        self.fps = max(device.get(cv2.CAP_PROP_FPS), 0) or None
        self._set_size(
            int(device.get(cv2.CAP_PROP_FRAME_WIDTH)), int(device.get(cv2.CAP_PROP_FRAME_HEIGHT))
        )

    def _captures(self, thinner: Thinner) -> Iterator[Capture]:
        decoded = time.monotonic()
        # Every frame is grabbed, so none grows stale in the driver; few are converted.
        while self._device.grab():
            self._lap("capture")
            if (time_s := self._due(thinner)) is None:
                continue
            image = self._retrieve()
            self._lap("decode")
            if image is not None:
                decoded = time.monotonic()
                small = picture_from_image(image, self._camera.analysis_width, self._orientation)
                yield time_s, small, partial(self._orientation.apply, image)
            elif time.monotonic() - decoded > STALL_S:
                raise self._fault("its frames are damaged", "try another cable or a smaller size")
        raise self._fault("it has stopped sending frames", "check its cable and power")

    def _retrieve(self) -> Image | None:
        try:
            found, image = self._device.retrieve()
        except cv2.error:  # an empty MJPEG frame
            return None
        return cast(Image, image) if found else None
