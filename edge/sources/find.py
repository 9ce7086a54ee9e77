"""Lists the cameras that are attached."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from edge.errors import SourceError
from edge.sources import v4l2
from edge.sources.picamera import import_picamera2


class FoundCamera(NamedTuple):
    source: str
    """For the config."""
    label: str


def find_cameras(root: Path = Path("/")) -> list[FoundCamera]:
    """Pi, Jetson and USB cameras, including any that is busy or that this user may not open."""
    pi, jetson, usb = _pi_cameras(), list[FoundCamera](), []
    nodes = (root / "sys/class/video4linux").glob("video*")
    for node in sorted(nodes, key=lambda node: (len(node.name), node.name)):
        device = root / "dev" / node.name
        with suppress(OSError):  # unplugged meanwhile
            name = (node / "name").read_text(errors="replace").strip()
            if name.startswith("vi-output"):
                jetson.append(FoundCamera(f"jetson:{len(jetson)}", name.rpartition(", ")[2]))
            elif (node / "device/subsystem").resolve().name == "usb" and _captures(node, device):
                usb.append(FoundCamera(str(_stable_path(device)), name))
    return pi + jetson + usb


def _pi_cameras() -> list[FoundCamera]:
    try:
        cameras = import_picamera2().Picamera2.global_camera_info()
    except SourceError:
        return []
    # libcamera lists USB cameras too.
    return [
        FoundCamera(f"picamera:{number}", camera["Model"])
        for number, camera in enumerate(cameras)
        if "/usb" not in camera["Id"]
    ]


def _captures(node: Path, device: Path) -> bool:
    """A USB camera also has a node that carries only metadata."""
    try:
        return v4l2.describe(device).captures
    except PermissionError:
        return (node / "index").read_text().strip() == "0"


def _stable_path(device: Path) -> Path:
    """Numbers change from boot to boot. Twins without a serial number share one `by-id` name."""
    links = {
        kind: [
            link
            for link in sorted(device.parent.glob(f"v4l/{kind}/*"))
            if link.resolve() == device.resolve()
        ]
        for kind in ("by-id", "by-path")
    }
    named = {link.resolve() for link in device.parent.glob("v4l/by-id/*")}
    twins = any(
        "usb" in link.name and link.resolve() not in named
        for link in device.parent.glob("v4l/by-path/*")
    )
    choices = links["by-path"] + links["by-id"] if twins else links["by-id"] + links["by-path"]
    return next(iter(choices), device)
