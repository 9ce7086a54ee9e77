"""Writes changed camera settings into the config file. The page and `tune` share it."""

import fcntl
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli

from edge.config.build import Keys
from edge.config.limits import MAX_CONFIG_BYTES
from edge.config.load import parse_camera
from edge.config.model import Camera
from edge.errors import ConfigError, EdgeMotionError
from edge.files import write_atomically

_BOM = "\ufeff"


def save_cameras(path: Path, before: Mapping[str, Camera], after: Mapping[str, Camera]) -> None:
    """Write only what differs, so flags stay out of the file and edits made meanwhile stay in.

    The file is replaced in one step, with its comments, line ends, mode and owner. A symbolic
    link is followed, not replaced.
    """
    if reason := why_not_writable(path):
        raise EdgeMotionError(reason)
    path = path.resolve()
    try:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)  # against another writer's read and replace
            old = path.read_bytes().decode()
            new = _BOM * old.startswith(_BOM) + _edited(old.removeprefix(_BOM), before, after)
            if new != old:
                write_atomically(path, new.encode(), like=path.stat())
                os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise EdgeMotionError(f"cannot save {path}: {error.strerror}") from None
    except (UnicodeError, tomli.TOMLDecodeError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}; mend it, then save") from None


def why_not_writable(path: Path) -> str | None:
    path = path.resolve()
    if not path.is_file():
        return f"{path} is not a file any more; put it back"
    if not path.stat().st_mode & stat.S_IWUSR:
        return f"{path} is read-only; allow changes with chmod u+w"
    if not os.access(path.parent, os.W_OK):
        return f"this user may not write in {path.parent}; give it that folder, or use sudo"
    return None


def _edited(text: str, before: Mapping[str, Camera], after: Mapping[str, Camera]) -> str:
    from edge.config.rewrite import rewritten  # tomlkit takes memory, and most runs never save

    changes, sources = {}, {}
    in_file = _cameras(text)
    for key, camera in after.items():
        if camera == before[key]:
            continue
        # `--source` calls the file's only camera "camera".
        table = next(iter(in_file)) if key == "camera" and len(in_file) == 1 else key
        for keys, value in _differences(_plain(before[key]), _plain(camera), ("cameras", table)):
            if table not in in_file and key != "camera":
                raise ConfigError(f"the file no longer has a camera {key}; reload the daemon")
            changes[keys], sources[table] = value, camera.source
    if not changes:
        return text
    _check(in_file, sources)
    text = rewritten(text, changes)
    if len(text) > MAX_CONFIG_BYTES:
        raise ConfigError(f"the file would pass {MAX_CONFIG_BYTES // 1024} KB; use fewer points")
    _check(_cameras(text), sources)
    return text


def _check(in_file: Mapping[str, dict[str, Any]], sources: Mapping[str, str]) -> None:
    """The changed cameras must load. Their sources may come from a flag, not the file."""
    for table, source in sources.items():
        parse_camera(in_file.get(table, {}) | {"source": source})


def _cameras(text: str) -> dict[str, dict[str, Any]]:
    try:
        tables = tomli.loads(text).get("cameras", {})
        return msgspec.convert(tables, dict[str, dict[str, Any]])
    except msgspec.ValidationError:
        raise ConfigError("cameras in the file must be tables; mend it, then save") from None


def _plain(camera: Camera) -> dict[str, Any]:
    plain: dict[str, Any] = msgspec.to_builtins(camera)
    return plain


def _differences(old: Any, new: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(new, dict):
        old = old or {}
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), (*keys, key))
    elif old != new:
        yield keys, new
