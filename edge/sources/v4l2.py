"""Asks a Video4Linux node what it is, since OpenCV says only that it did not open."""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

# From linux/videodev2.h. The numbers and layouts are the same on x86-64, aarch64 and armhf.
VIDIOC_QUERYCAP = 0x80685600
VIDIOC_REQBUFS = 0xC0145608
CAPABILITY = struct.Struct("=16s32s32s3I12x")
_REQUEST_NO_BUFFERS = struct.pack("=3I8x", 0, 1, 1)  # count, VIDEO_CAPTURE, MMAP
_VIDEO_CAPTURE = 0x1


class Node(NamedTuple):
    driver: str
    name: str
    bus: str
    captures: bool


def describe(path: Path) -> Node:
    """Raises OSError."""
    with _opened(path) as descriptor:
        answer = fcntl.ioctl(descriptor, VIDIOC_QUERYCAP, bytes(CAPABILITY.size))
    *texts, _, _, abilities = CAPABILITY.unpack(answer)
    driver, name, bus = (text.partition(b"\0")[0].decode(errors="replace") for text in texts)
    return Node(driver, name, bus, bool(abilities & _VIDEO_CAPTURE))


def check_free(path: Path) -> None:
    """Raises OSError with EBUSY if another program is capturing. Opening alone never does."""
    with _opened(path) as descriptor:
        fcntl.ioctl(descriptor, VIDIOC_REQBUFS, _REQUEST_NO_BUFFERS)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
