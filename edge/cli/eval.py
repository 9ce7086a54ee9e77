"""`edge-motion eval`."""

import re
from pathlib import Path

import click

from edge.cli.options import settings_options

_SPAN = "FIRST:LAST[:STEP]"


def _frame_numbers(_: click.Context, __: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    if span := re.fullmatch(r"(\d{1,15}):(\d{1,15})(?::(\d{1,15}))?", text):
        first, last, step = map(int, span.groups("1"))
        if first <= last and step > 0:
            return range(first, last + 1, step)
    raise click.BadParameter(f"give rising frame numbers as {_SPAN}, such as 1:100 or 1:301:2")


@click.command("eval")
@click.argument(
    "folders", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@settings_options
@click.option(
    "--baseline",
    "baselines",
    multiple=True,
    type=click.Choice(["mog2", "knn"], case_sensitive=False),
    help="Also score this OpenCV detector. May be repeated.",
)
@click.option(
    "--train", metavar=_SPAN, callback=_frame_numbers, help="Fit the detector on these frames."
)
@click.option("--score", metavar=_SPAN, callback=_frame_numbers, help="Score only these frames.")
@click.option("--as-deployed", is_flag=True, help="Shrink and thin the frames as the daemon does.")
@click.option(
    "--masks", metavar="DIR", type=click.Path(path_type=Path), help="Save the masks as PNG files."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def command(
    folders: tuple[Path, ...],
    config_path: Path | None,
    camera: str | None,
    detector: str | None,
    settings: tuple[str, ...],
    baselines: tuple[str, ...],
    train: range | None,
    score: range | None,
    as_deployed: bool,
    masks: Path | None,
    as_json: bool,
) -> None:
    """Score masks on labelled footage.

    Each FOLDER is a sequence, a category or a whole set in the layout of changedetection.net.
    """
    import json

    from tqdm import tqdm

    from edge.config.load import load_camera
    from edge.measure.evaluation import Trial, evaluate, schedule_for
    from edge.measure.evaluation_report import build_report, table_lines
    from edge.measure.footage import find_footage

    _, chosen = load_camera(
        config_path, source=str(folders[0]), camera=camera, detector=detector, settings=settings
    )
    trial = Trial(chosen, tuple(dict.fromkeys(baselines)), train, score, as_deployed, masks)
    schedules = [schedule_for(footage, trial) for footage in find_footage(folders)]
    frames = sum(len(schedule.trained) + len(schedule.applied) for schedule in schedules)
    outcomes = []
    with tqdm(total=frames, unit="frame", leave=False, disable=None) as progress:
        for schedule in schedules:
            progress.set_description(schedule.footage.name)
            outcomes.append(evaluate(schedule, trial, progress.update))
    report = build_report(trial, outcomes)
    click.echo(json.dumps(report, indent=2) if as_json else "\n".join(table_lines(report)))
