"""The `edge-motion` command. Each command is a module, and imports heavy parts only to run."""

import os
from importlib import import_module
from typing import Any

import click

from edge.errors import EdgeMotionError

_COMMANDS = ("run", "scan", "bench", "eval", "demo", "setup", "doctor", "tune", "events")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"edge.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EdgeMotionError as error:
            click.echo(f"edge-motion: {error}", err=True)
            ctx.exit(error.exit_status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="edge-motion")
def main() -> None:
    """Detect motion on small ARM boards, and publish it over MQTT."""
    from edge.logs import start_logging

    # The work is one thread a camera. Pools of threads would only cost memory and start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    start_logging()
