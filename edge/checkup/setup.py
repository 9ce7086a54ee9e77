"""Asks, tests and writes a first config."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

import click

from edge.checkup import service
from edge.checkup.doctor import check_connections
from edge.checkup.interview import Interview
from edge.checkup.new_config import config_text, write_config
from edge.config.load import Table, parse_config
from edge.config.model import Config
from edge.errors import ConfigError, EdgeMotionError

_NEVER_ASKED = ("cert_file", "key_file", "protocol")


def set_up(
    path: Path,
    interview: Interview,
    camera: Table,
    mqtt: Table,
    pictures: Table,
    *,
    test: bool,
    replace: bool,
) -> None:
    """The three tables hold what the flags gave."""
    with service.acting_for(path):
        question = f"{path} exists. Replace it, and keep a copy?"
        if os.path.lexists(path) and not (replace or interview.confirm(question, default=False)):
            raise ConfigError(f"{path} exists; edit it, or replace it with --force")

        def settle(part: str, ask: Callable[[Table], Table | None], given: Table) -> Table | None:
            while True:
                try:
                    table = ask(given)
                    if _works(path, part, table, test):
                        return table
                except ConfigError as error:
                    # A wrong flag is for the command line to mend; a wrong answer is asked again.
                    if given or not interview.asking:
                        raise
                    click.echo(error)
                    continue
                if not interview.asking:
                    raise EdgeMotionError("nothing is written; mend that, or give --no-test")
                if not interview.confirm("Answer again? (No keeps these answers)", default=True):
                    return table
                given = {key: given[key] for key in given if key in _NEVER_ASKED}

        camera = settle("camera", interview.camera, camera) or {}
        broker = settle("mqtt", interview.broker, mqtt)
        camera |= interview.pictures(pictures, has_broker=broker is not None)
        _parsed(config_text(camera, broker))
        kept = write_config(path, config_text(camera, broker))
    click.echo(f"Wrote {path}." + (f" The old file is {kept}." if kept else ""))

    if not service.owns(path):
        click.echo(f"Start it with: edge-motion run --config {shlex.quote(str(path))}")
    elif service.restart():
        click.echo(
            f"The service is running. Its log: sudo journalctl --follow --unit {service.NAME}"
        )
    else:
        click.echo("The service will start at the next boot.")


def _works(path: Path, part: str, table: Table | None, test: bool) -> bool:
    config = _parsed(config_text(table, None) if part == "camera" else config_text(None, table))
    findings = list(check_connections(config, path)) if test else []
    for finding in findings:
        click.echo(finding)
    return not any(finding.failed for finding in findings)


def _parsed(text: str) -> Config:
    """What is tested is the text that will be written. Its line numbers would mean nothing yet."""
    try:
        return parse_config(text)
    except ConfigError as error:
        raise ConfigError(re.sub(r"^config, line \d+: ", "", str(error))) from None
