"""Every check, in the order in which a fault is best mended."""

from collections.abc import Iterator
from pathlib import Path

from edge import device
from edge.checkup import service
from edge.checkup.board import check_clock, check_disk, check_permissions, check_throttling
from edge.checkup.broker import check_broker
from edge.checkup.camera import check_camera, check_numpy, is_exclusive, list_cameras
from edge.checkup.finding import Finding
from edge.config.load import load_config
from edge.config.model import Config
from edge.errors import ConfigError


def examine(path: Path, state_dir: Path | None) -> Iterator[Finding]:
    """A wrong config is a finding like any other: the checks that do not need it still run."""
    with service.acting_for(path):
        try:
            config = load_config(path)
            device_id = device.device_id(config)
            if not config.cameras:
                raise ConfigError(f"{path} has no camera; add one, or run `edge-motion setup`")
        except ConfigError as error:
            yield Finding("FAILED", "config", str(error))
            config = Config()
        else:
            yield Finding("ok", "config", f"{path}, for device {device_id}")
            yield from check_permissions(path, config)
            yield from check_connections(config, path)
        yield from list_cameras()
        cameras = config.cameras.values()
        yield check_numpy(pi_camera_used=any(camera.kind == "picamera" for camera in cameras))
        yield check_clock()
        yield check_disk("disk", state_dir or device.default_state_dir())
        if config.media.folder:
            yield check_disk("media disk", Path(config.media.folder))
        yield check_throttling()
        if service.owns(path):
            yield service.check_service()


def check_connections(config: Config, path: Path) -> Iterator[Finding]:
    """The broker and the cameras. Either may be missing from `config`."""
    held = service.owns(path) and service.is_running()
    available: dict[str, bool] = {}
    if service.owns(path):
        yield from service.check_sandbox(config)
    if config.mqtt:
        findings, available = check_broker(config.mqtt, device.device_id(config))
        yield from findings
    for key, camera in config.cameras.items():
        if held and is_exclusive(camera):
            yield _held_camera(key, available.get(key))
        else:
            yield check_camera(key, camera)


def _held_camera(key: str, available: bool | None) -> Finding:
    """Opening it would fail, or would take it from the service, so ask the service."""
    subject = f"camera {key}"
    if available:
        return Finding("ok", subject, "the service has frames from it")
    remedy = f"to test it here, first run: sudo systemctl stop {service.NAME}"
    if available is None:
        return Finding("note", subject, f"not tested, since the service is running; {remedy}")
    return Finding("FAILED", subject, f"the service has no frames from it; {remedy}")
