import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.imports import lasting_imports
from edge.cli.options import settings_options
from edge.errors import SourceError

if TYPE_CHECKING:
    from edge.config.model import Camera
    from edge.outputs.message import Message
    from edge.rules.step import Step


@click.command("scan")
@click.argument("paths", metavar="CLIP...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print each event's end message as a line.")
@click.option(
    "--annotate",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each clip there with its foreground, boxes and zones drawn in.",
)
@settings_options
def command(
    paths: tuple[str, ...],
    as_json: bool,
    annotate: Path | None,
    config_path: Path | None,
    camera: str | None,
    detector: str | None,
    settings: tuple[str, ...],
) -> None:
    """Find the events in videos, folders of videos, or folders of images."""
    with lasting_imports():
        import msgspec

        from edge.config.load import load_camera
        from edge.config.model import Config
        from edge.device import device_id
        from edge.replay import ended_events, find_clips

    key, chosen = load_camera(
        config_path, source=paths[0], camera=camera, detector=detector, settings=settings
    )
    device = device_id(Config())
    clips = [
        clip
        for path in paths
        for clip in (map(str, find_clips(Path(path))) if Path(path).is_dir() else [path])
    ]
    failed = False
    for clip in clips:
        name = click.format_filename(clip)
        steps = _steps(msgspec.structs.replace(chosen, source=clip), annotate)
        try:
            if as_json:
                for message in ended_events(steps, device, key):
                    click.echo(
                        msgspec.json.encode(msgspec.structs.asdict(message) | {"clip": name})
                    )
            else:
                click.echo(_table(name, list(ended_events(steps, device, key))))
        except SourceError as error:
            click.echo(f"edge-motion: {error}", err=True)
            failed = True
    if failed:
        sys.exit(SourceError.exit_status)


def _steps(camera: "Camera", annotate: Path | None) -> Iterator["Step"]:
    from edge.replay import replay_source
    from edge.sources import open_source

    with ExitStack() as stack:
        source = stack.enter_context(open_source(camera))
        video = progress = None
        if annotate is not None:
            from edge.outputs.annotated import AnnotatedVideo

            video = stack.enter_context(AnnotatedVideo(annotate, camera))
        if sys.stderr.isatty():
            from tqdm import tqdm

            name = click.format_filename(camera.source, shorten=True)
            total = source.duration_s and round(source.duration_s)
            progress = stack.enter_context(tqdm(desc=name, total=total, unit="s", leave=False))
        for frame, step in replay_source(source, camera):
            if video is not None:
                video.add(frame, step)
            if progress is not None:
                progress.update(int(step.time_s) - progress.n)
            yield step


def _table(clip: str, events: list["Message"]) -> str:
    if not events:
        return f"{clip}: no motion"
    rows = [
        f"{clip}: {len(events)} event{'s' * (len(events) > 1)}",
        f"  {'start':>10}  {'fired':>10}  {'end':>10}  {'area':>6}  zones",
    ]
    for event in events:
        times = (event.start_s, event.fired_s, event.end_s or event.fired_s)
        clocks = "  ".join(f"{_clock(time_s):>10}" for time_s in times)
        rows.append(f"  {clocks}  {event.area:6.1%}  {', '.join(event.zones) or '-'}")
    return "\n".join(rows)


def _clock(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
