"""Reads the config file, and lays the command line's flags over it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import tomli

from edge.config.addresses import shown, source_kind
from edge.config.build import Keys, Misfit, Typed, build, check_topic_key, suggest
from edge.config.limits import MAX_CONFIG_BYTES
from edge.config.model import Camera, Config, DetectorName
from edge.config.section import Section
from edge.errors import ConfigError

Table = dict[str, Any]

_LOGIN_KEYS = ("username", "password", "password_file")
_FLAG_CAMERA = "camera"
# What pasting from a page or a word processor leaves behind, and is hard to see.
_PASTED = {
    "\u201c": "use straight quotes, not curly ones",
    "\u00a0": "replace the non-breaking spaces with plain ones",
}


def load_config(
    path: Path | None,
    *,
    source: str | None = None,
    camera: str | None = None,
    detector: str | None = None,
    settings: Sequence[str] = (),
    mqtt: str | None = None,
    web: str | None = None,
) -> Config:
    """The daemon's settings. Flags beat the file."""
    text, table = _read(path)
    with _explained(text, path):
        if source is not None or camera is not None:
            key, chosen = _choose_camera(table, camera, source)
            table["cameras"] = {key if camera else _FLAG_CAMERA: chosen}
        for keys, value in ((("mqtt", "url"), mqtt), (("web", "listen"), web)):
            if value is not None:
                _put(table, keys, value)
        _apply_flags(table, detector, settings)
        return _build_config(table)


def load_camera(
    path: Path | None,
    *,
    source: str | None = None,
    camera: str | None = None,
    detector: str | None = None,
    settings: Sequence[str] = (),
) -> tuple[str, Camera]:
    """One camera's key and settings, for the commands that publish and record nothing."""
    text, table = _read(path)
    with _explained(text, path):
        key, chosen = _choose_camera(table, camera, source)
        chosen.pop("save_clips", None)
        table["cameras"] = {key: chosen}
        _apply_flags(table, detector, settings)
        return key, _build_config(table).cameras[key]


def parse_config(text: str) -> Config:
    with _explained(text, None):
        return _build_config(_parse(text, None))


def parse_camera(values: Table) -> Camera:
    with _explained("", None):
        return build(Camera, values)


def parse_parameters(detector: str, values: Table) -> Section:
    if detector not in get_args(DetectorName):
        raise ConfigError(f"no detector {detector!r}; {suggest(detector, get_args(DetectorName))}")
    return parse_camera({"source": "0", "detector": detector, detector: values}).parameters


def _read(path: Path | None) -> tuple[str, Table]:
    if path is None:
        return "", {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(
            f"cannot read {path}: {error.strerror}; check the path, or run `edge-motion setup`"
        ) from None
    except UnicodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    table = _parse(text, path)
    _anchor_paths(table, path.absolute().parent)
    return text, table


def _parse(text: str, path: Path | None) -> Table:
    name = path or "the config"
    if len(text) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{name} passes the limit of {MAX_CONFIG_BYTES // 1024} KB")
    try:
        return tomli.loads(text)
    except (tomli.TOMLDecodeError, RecursionError) as error:
        hints = "".join(f"; {hint}" for mark, hint in _PASTED.items() if mark in text)
        raise ConfigError(f"{name} is not valid TOML: {error}{hints}") from None


def _anchor_paths(table: Table, folder: Path) -> None:
    """A relative path in the file means the same thing wherever the command is run."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    for key, value in table.items():
        if isinstance(value, dict):
            _anchor_paths(value, folder)
        elif not isinstance(value, str) or not value:
            continue
        elif key == "password_file" and credentials and Path(credentials, value).exists():
            table[key] = str(Path(credentials, value))
        elif key.endswith("_file") or key == "folder" or (key == "source" and _is_path(value)):
            table[key] = str(folder / os.path.expanduser(value))  # noqa: PTH111 (Path's raises)


def _is_path(source: str) -> bool:
    return "://" not in source and source_kind(source) in ("file", "folder")


def _cameras(table: Table) -> dict[str, Table]:
    cameras = table.get("cameras", {})
    if not isinstance(cameras, dict) or not all(isinstance(c, dict) for c in cameras.values()):
        raise Misfit(("cameras",), "must hold named tables, as in [cameras.front_door]")
    return cameras


def _choose_camera(table: Table, key: str | None, source: str | None) -> tuple[str, Table]:
    cameras = _cameras(table)
    if key is None:
        if len(cameras) > 1 and _FLAG_CAMERA not in cameras:
            raise ConfigError(f"choose a camera with --camera: {', '.join(cameras)}")
        key = next(iter(cameras)) if len(cameras) == 1 else _FLAG_CAMERA
    elif key not in cameras:
        advice = suggest(key, cameras) if cameras else "give its file with --config"
        raise ConfigError(f"there is no camera {key!r}; {advice}")
    chosen = cameras.get(key, {})
    if source is not None:
        # One camera's password must not be offered to another host.
        if shown(str(chosen.get("source", source))) != shown(source):
            chosen = {name: value for name, value in chosen.items() if name not in _LOGIN_KEYS}
        chosen["source"] = source
    return key, chosen


def _apply_flags(table: Table, detector: str | None, settings: Sequence[str]) -> None:
    """A key that does not begin with a top-level name applies to every camera."""
    for setting in [*([f"detector={detector}"] if detector else []), *settings]:
        name, equals, value = setting.partition("=")
        if not equals:
            raise ConfigError("--set takes KEY=VALUE, such as sensitivity=70")
        keys = tuple(name.strip().split("."))
        whole = keys[0] in Config.__struct_fields__
        for target in [table] if whole else _cameras(table).values():
            _put(target, keys, Typed(value))


def _put(table: Table, keys: Keys, value: str) -> None:
    for depth, key in enumerate(keys[:-1], 1):
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise Misfit(keys[:depth], "is not a table")
    table[keys[-1]] = value


def _build_config(table: Table) -> Config:
    config = build(Config, table)
    if config.device_id is not None:
        check_topic_key(config.device_id, ("device_id",))
    return config


@contextmanager
def _explained(text: str, path: Path | None) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        line = _line_of(misfit.keys, text)
        place = f"{path or 'config'}, line {line}: " if line else ""
        raise ConfigError(place + " ".join(str(misfit).splitlines())) from None


def _line_of(keys: Keys, text: str) -> int | None:
    """The first line that sets these keys, or an inline table that holds them."""
    header: Keys = ()
    for number, line in enumerate(text.split("\n"), 1):
        start = re.match(r"(?:\[+([^\[\],]+)\]|([^=#\[][^=]*)=(\s*\{)?)", line.strip())
        if start is None:
            continue
        parts = re.findall(r""""[^"]*"|'[^']*'|[^.\s]+""", start[1] or start[2])
        named = tuple(part.strip("\"'") for part in parts)
        if start[1]:
            header = found = named
        else:
            found = header + named
        if keys and (found[: len(keys)] == keys or (start[3] and keys[: len(found)] == found)):
            return number
    return None
