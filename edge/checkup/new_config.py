"""The short, commented config that `setup` writes."""

from itertools import count
from pathlib import Path

import tomlkit

from edge.config.build import topic_key_for
from edge.config.load import Table
from edge.errors import ConfigError, EdgeMotionError
from edge.files import write_atomically

_COMMENTS = {
    "sensitivity": "1 to 100: lower it for fewer events, raise it for small or faint things",
    "off_delay_s": "how long motion stays ON after the last movement",
    "save_snapshots": "keep pictures of events on this device",
    "save_clips": "keep videos of events on this device",
    "publish_snapshots": "send pictures to the broker, and so to all who can read it",
}


def config_text(camera: Table | None, mqtt: Table | None) -> str:
    text = (
        "# docs/config.md lists every key. After a change: sudo systemctl reload edge-motion\n"
        "# To test the cameras and the broker: sudo edge-motion doctor\n"
    )
    if mqtt is None:
        text += (
            '\n# Without a broker, events are printed.\n# [mqtt]\n# url = "mqtt://broker.local"\n'
        )
    else:
        text += _table("mqtt", mqtt)
    if camera is not None:
        key = topic_key_for(camera.get("name", "")) or "camera"
        text += _table(f"cameras.{key}", camera)
        text += (
            "# To watch only a part of the view, give its corners, from 0 to 1:\n"
            "# zones.gate.points = [[0.1, 0.4], [0.5, 0.4], [0.5, 1.0], [0.1, 1.0]]\n"
            "\n# Each further camera gets a table like the one above, with a key of its own.\n"
        )
    try:
        text.encode()
    except UnicodeError:
        raise ConfigError("an answer is not UTF-8 text; set the terminal to UTF-8") from None
    return text


def write_config(path: Path, text: str) -> Path | None:
    """In one step, and for its owner's eyes only. Returns where any old file was kept."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        kept = None
        if path.exists():
            names = (path.with_name(f"{path.name}.old{number or ''}") for number in count())
            kept = next(name for name in names if not name.exists())
            write_atomically(kept, path.read_bytes())
        write_atomically(path, text.encode())
    except OSError as error:
        raise EdgeMotionError(
            f"cannot write {path}: {error.strerror}; check its owner, or give another --config"
        ) from None
    return kept


def _table(header: str, values: Table) -> str:
    lines = [f"\n[{header}]\n"]
    for key, value in values.items():
        comment = f"  # {_COMMENTS[key]}" if key in _COMMENTS else ""
        lines.append(f"{key} = {tomlkit.item(value).as_string()}{comment}\n")
    return "".join(lines)
