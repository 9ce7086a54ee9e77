from pathlib import Path

import click

from edge.cli.options import settings_options
from edge.errors import ConfigError, EdgeMotionError

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("tune")
@click.argument("wanted", type=_FOLDER)
@click.argument("unwanted", type=_FOLDER)
@click.option("--write", is_flag=True, help="Save the proposal in the config file.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@settings_options
def command(
    wanted: Path,
    unwanted: Path,
    write: bool,
    as_json: bool,
    config_path: Path | None,
    camera: str | None,
    detector: str | None,
    settings: tuple[str, ...],
) -> None:
    """Propose settings from clips that should fire and clips that should not.

    WANTED and UNWANTED are folders, each with at least two clips from one camera.
    """
    from tqdm import tqdm

    from edge.config.load import load_camera
    from edge.config.save import save_cameras, why_not_writable
    from edge.measure.tuning import report
    from edge.measure.tuning.examples import load_examples
    from edge.measure.tuning.search import tune

    source = str(wanted.absolute())
    key, in_file = load_camera(config_path, source=source, camera=camera)
    _, before = load_camera(
        config_path, source=source, camera=camera, detector=detector, settings=settings
    )
    if write and config_path is None:
        raise ConfigError("--write needs the file to write to; add --config FILE")
    if write and config_path and (reason := why_not_writable(config_path)):
        raise EdgeMotionError(reason)

    with (
        tqdm(desc="tuning", unit=" clip passes", leave=False, disable=None) as progress,
        load_examples(wanted, unwanted, before, progress.update) as examples,
    ):
        after, rows = tune(before, examples)
    if as_json:
        click.echo(report.as_json(key, before, after, rows))
    else:
        click.echo("\n".join(report.as_text(key, before, after, rows)))

    if write and config_path and after != in_file:
        # What the flags set is saved too, since the scores hold only with it.
        save_cameras(config_path, {key: in_file}, {key: after})
        click.echo(f"Saved in {config_path}. Apply it: systemctl reload edge-motion", err=True)
    elif after != before:
        flags = "--write" if config_path else "--config FILE --write"
        click.echo(f"Nothing was saved. To save it, add {flags}.", err=True)
