"""Turns the flags of `setup`, and answers to what they leave open, into config tables."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from edge.config.addresses import host_and_port, source_kind
from edge.config.load import Table
from edge.config.model import Camera
from edge.errors import ConfigError, EdgeMotionError
from edge.sources.find import find_cameras

_PICTURE_QUESTIONS = {
    "save_snapshots": "Save pictures of events on this device?",
    "publish_snapshots": "Publish pictures of events to all who can read the broker?",
}


class NoAnswer(EdgeMotionError):
    exit_status = ConfigError.exit_status


class Interview:
    """Tables use the config's keys. Without `asking`, each open question takes its default."""

    def __init__(self, *, asking: bool) -> None:
        self.asking = asking

    def camera(self, given: Table) -> Table:
        source = given.get("source") or self._choose_source()
        try:
            kind = source_kind(source)
        except ValueError as error:
            raise ConfigError(f"source: {error}") from None
        if kind in ("file", "folder"):
            source = _absolute(source)
        table = {"source": source} | _without(given, "source")
        if kind == "stream":
            self._login(table, source, "Camera")
        if "name" not in table and (name := self._ask("Name, such as Front door", "")):
            table["name"] = name
        defaults = Camera(source="0")
        return table | {"sensitivity": defaults.sensitivity, "off_delay_s": defaults.off_delay_s}

    def broker(self, given: Table) -> Table | None:
        url = given.get("url") or self._ask("MQTT broker, as HOST or mqtts://HOST, or none", "")
        if not url.strip() or url.strip().lower() == "none":
            if _without(given, "url"):
                raise ConfigError("a broker's login or TLS files need --mqtt URL")
            return None
        url = url.strip() if "://" in url else f"mqtt://{url.strip()}"
        try:
            host_and_port(url)
        except ValueError as error:
            raise ConfigError(f"broker: {error}") from None
        table = {"url": url} | _without(given, "url")
        self._login(table, url, "Broker")
        private = urlsplit(url).scheme == "mqtts" and "ca_file" not in table
        if private and (file := self._ask("CA certificate file, if it is not a public one", "")):
            table["ca_file"] = _absolute(file)
        return table

    def pictures(self, given: Table, *, has_broker: bool) -> Table:
        """No picture is kept or sent unless someone says so."""
        table = {"save_snapshots": None, "publish_snapshots": None if has_broker else False} | given
        for key, question in _PICTURE_QUESTIONS.items():
            if table[key] is None:
                table[key] = self.confirm(question, default=False)
        return table

    def confirm(self, question: str, *, default: bool) -> bool:
        return bool(self._ask(question, default))

    def _choose_source(self) -> str:
        found = find_cameras()
        if not self.asking:
            if len(found) == 1:
                return found[0].source
            sources = ", ".join(camera.source for camera in found)
            raise ConfigError(f"found {sources or 'no camera'}; choose one with --source")
        click.echo("Cameras:" if found else "Found no Pi, Jetson or USB camera.")
        for number, camera in enumerate(found, 1):
            click.echo(f"  {number}  {camera.label} ({camera.source})")
        numbered = {str(number): camera.source for number, camera in enumerate(found, 1)}
        question = f"Camera, as {'its number, ' if found else ''}a stream URL or a path"
        answer = self._ask(question, "1" if found else None).strip()
        return numbered.get(answer, answer)

    def _login(self, table: Table, url: str, whose: str) -> None:
        parts = urlsplit(url)
        named = "username" in table or parts.username
        if not named and (username := self._ask(f"{whose} user name, if any", "")):
            named = table["username"] = username
        open_question = not (parts.password or table.keys() & {"password", "password_file"})
        if named and open_question and (password := self._ask(f"{whose} password", "", True)):
            table["password"] = password

    def _ask(self, question: str, default: str | bool | None, secret: bool = False) -> Any:
        if not self.asking:
            return default
        try:
            if isinstance(default, bool):
                return click.confirm(question, default)
            hidden = secret and sys.stdin.isatty()
            return click.prompt(question, default, hidden, show_default=bool(default))
        except click.Abort:
            if sys.stdin.isatty():
                raise
            raise NoAnswer(
                "the input ended before the questions; give the answers as flags, with --yes"
            ) from None


def _without(table: Table, key: str) -> Table:
    return {name: value for name, value in table.items() if name != key}


def _absolute(path: str) -> str:
    return str(Path(path).absolute())
