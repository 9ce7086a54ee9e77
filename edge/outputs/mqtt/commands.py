"""The `/set` topics."""

import re
from collections.abc import Callable, Collection

from edge.config.limits import MAX_COMMAND_BYTES

OnCommand = Callable[[str, str, bool | int], None]
"""Takes the camera's key, "armed" or "sensitivity", and the value."""


class BadCommand(ValueError):
    """Its text never quotes the sender, so a flood of them is one repeating log line."""


def command_filters(base: str) -> list[str]:
    return [f"{base}/+/armed/set", f"{base}/+/sensitivity/set"]


def parse_command(
    topic: str, payload: bytes, retained: bool, cameras: Collection[str]
) -> tuple[str, str, bool | int]:
    """Read a message that matches one of the filters."""
    camera, name, _ = topic.split("/")[-3:]
    if camera not in cameras:
        raise BadCommand(f"ignored a command for an unknown camera; use {', '.join(cameras)}")
    ignored = f"ignored a command on {topic}"
    if retained:
        raise BadCommand(f"{ignored}: it is retained; clear it, and send commands without retain")
    if len(payload) > MAX_COMMAND_BYTES:
        raise BadCommand(f"{ignored}: it passes the limit of {MAX_COMMAND_BYTES} bytes")
    word = payload.strip().upper()
    if name == "armed":
        if word not in (b"ON", b"OFF"):
            raise BadCommand(f"{ignored}: send ON or OFF")
        return camera, name, word == b"ON"
    # Some dashboards send their sliders as 70.0.
    if not re.fullmatch(rb"(100|[1-9][0-9]?)(\.0+)?", word):
        raise BadCommand(f"{ignored}: send a whole number from 1 to 100")
    return camera, name, int(float(word))
