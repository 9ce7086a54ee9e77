from pathlib import Path
from typing import Any

import click

_FILE = click.Path(path_type=Path)


@click.command("setup")
@click.option("--config", "path", type=_FILE, help="Default: the service's, else config.toml.")
@click.option("--source", "camera_source", metavar="S", help="A camera, stream URL or file.")
@click.option("--name", "camera_name", help="The camera's display name.")
@click.option("--camera-username")
@click.option("--camera-password", envvar="EDGE_MOTION_CAMERA_PASSWORD", show_envvar=True)
@click.option("--camera-password-file", type=_FILE)
@click.option("--mqtt", "mqtt_url", metavar="URL", help="The broker's host or URL, or none.")
@click.option("--mqtt-username")
@click.option("--mqtt-password", envvar="EDGE_MOTION_MQTT_PASSWORD", show_envvar=True)
@click.option("--mqtt-password-file", type=_FILE)
@click.option("--mqtt-ca-file", type=_FILE)
@click.option("--mqtt-cert-file", type=_FILE)
@click.option("--mqtt-key-file", type=_FILE)
@click.option("--mqtt-protocol", type=click.Choice(["5", "3.1.1"]))
@click.option("--save-snapshots/--no-save-snapshots", "pictures_save_snapshots", default=None)
@click.option(
    "--publish-snapshots/--no-publish-snapshots", "pictures_publish_snapshots", default=None
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and take the defaults.")
@click.option("--test/--no-test", default=True, help="Try the camera and the broker first.")
@click.option("--force", is_flag=True, help="Replace an existing config, and keep a copy.")
def command(path: Path | None, yes: bool, test: bool, force: bool, **answers: Any) -> None:
    """Find a camera, ask for the broker, test both and write a config.

    With --yes, or with both --source and --mqtt, it asks nothing.
    """
    from edge.checkup import service
    from edge.checkup.interview import Interview
    from edge.checkup.setup import set_up

    tables: dict[str, dict[str, Any]] = {"camera": {}, "mqtt": {}, "pictures": {}}
    for parameter in command.params:
        table, _, key = str(parameter.name).partition("_")
        if (value := answers.get(str(parameter.name))) is not None:
            tables[table][key] = str(value.absolute()) if isinstance(value, Path) else value
    asking = not (yes or (answers["camera_source"] and answers["mqtt_url"]))
    path = path or service.default_config()
    set_up(path, Interview(asking=asking), **tables, test=test, replace=force)
