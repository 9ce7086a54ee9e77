"""Flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_SETTINGS = (
    click.option(
        "--config", "config_path", type=click.Path(path_type=Path), help="The TOML config file."
    ),
    click.option("--camera", metavar="NAME", help="Use this camera of the config."),
    click.option("--detector", metavar="NAME", help="fusion (the default), stcs-ldp or cpb."),
    click.option(
        "--set",
        "settings",
        metavar="KEY=VALUE",
        multiple=True,
        help="Override a config key, such as sensitivity=70 or mqtt.username=pi.",
    ),
)


def settings_options(command: Command) -> Command:
    """Adds the parameters config_path, camera, detector and settings."""
    for option in reversed(_SETTINGS):
        command = option(command)
    return command
