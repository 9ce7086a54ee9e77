"""The settings that the page may change, and the changes that are in force but not saved."""

import threading
from typing import Any

import msgspec
from msgspec.structs import replace

from edge.config.load import parse_camera
from edge.config.model import Camera, Config
from edge.config.save import save_cameras, why_not_writable
from edge.errors import ConfigError
from edge.web.backend import Backend

# Nothing else of a camera is shown to the browser or taken from it.
OFFERED = ("sensitivity", "detector", "min_area", "max_area", "zones", "ignore")


class Draft:
    """One draft serves all viewers, since they all watch the same detector."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lock = threading.RLock()
        self._saved = self._previewed = backend.config

    def describe(self) -> dict[str, Any]:
        with self._lock:
            config = self._current()
            return {
                "cameras": [
                    {
                        "key": key,
                        "name": camera.name or key,
                        "settings": _offered(camera)
                        | {"sensitivity": self._backend.sensitivity(key)},
                    }
                    for key, camera in config.cameras.items()
                ],
                "unsaved": config != self._saved,
                "cannot_save": self._why_not_save(),
            }

    def change(self, key: str, values: dict[str, Any]) -> None:
        if not set(values) <= set(OFFERED):
            raise ConfigError(f"the page can change only {', '.join(OFFERED)}")
        with self._lock:
            config = self._current()
            camera = config.cameras[key]
            checked = parse_camera({"source": "0"} | _offered(camera) | values)
            camera = replace(camera, **{name: getattr(checked, name) for name in values})
            if "sensitivity" in values:
                self._backend.forget_sensitivity(key)
            self._preview(replace(config, cameras=config.cameras | {key: camera}))

    def discard(self) -> None:
        with self._lock:
            self._current()
            self._preview(self._saved)

    def save(self) -> str | None:
        """Write the changes and apply the file. Returns a warning, if some did not take hold."""
        with self._lock:
            wanted, before = self._current(), self._saved
            path, reason = self._backend.config_path, self._why_not_save()
            if path is None or reason:
                raise ConfigError(reason)
            save_cameras(path, before.cameras, wanted.cameras)
            self._saved = wanted
            try:
                self._backend.reload()
            except ConfigError as error:
                return f"Saved, but the daemon cannot start from the file as it is: {error}"
            self._saved = self._previewed = self._backend.config
            beaten = {
                name
                for key, camera in self._saved.cameras.items()
                if key in wanted.cameras
                for name in OFFERED
                if getattr(camera, name) == getattr(before.cameras[key], name)
                and getattr(camera, name) != getattr(wanted.cameras[key], name)
            }
        if beaten:
            return f"Saved, but a flag of `edge-motion run` overrides {', '.join(sorted(beaten))}."
        return None

    def _current(self) -> Config:
        config = self._backend.config
        if config != self._previewed:  # the daemon has reloaded its file, which ends a draft
            self._saved = self._previewed = config
        return config

    def _preview(self, config: Config) -> None:
        self._backend.preview(config)
        self._previewed = config

    def _why_not_save(self) -> str | None:
        if self._backend.config_path is None:
            return "there is no config file; start the daemon with --config FILE to keep changes"
        return why_not_writable(self._backend.config_path)


def _offered(camera: Camera) -> dict[str, Any]:
    values = {name: getattr(camera, name) for name in OFFERED}
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(values))
    return plain
