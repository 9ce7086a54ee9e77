from functools import partial
from pathlib import Path

import click

from edge.cli.imports import lasting_imports
from edge.cli.options import settings_options


@click.command("run")
@click.option("--source", metavar="S", help="A camera, stream URL, video file or image folder.")
@click.option("--mqtt", metavar="URL", help="The broker. Without one, events are printed.")
@click.option("--web", metavar="HOST:PORT", help="Serve the set-up page.")
@click.option("--state-dir", type=click.Path(path_type=Path), help="Where the journal is kept.")
@settings_options
def command(
    source: str | None,
    mqtt: str | None,
    web: str | None,
    state_dir: Path | None,
    config_path: Path | None,
    camera: str | None,
    detector: str | None,
    settings: tuple[str, ...],
) -> None:
    """Watch cameras and publish their motion."""
    with lasting_imports():
        from edge.config.load import load_config
        from edge.daemon.service import Daemon
        from edge.device import default_state_dir

    load = partial(
        load_config,
        config_path,
        source=source,
        camera=camera,
        detector=detector,
        settings=settings,
        mqtt=mqtt,
        web=web,
    )
    Daemon(load, config_path, state_dir or default_state_dir()).run()
