import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from edge.cli.options import settings_options

if TYPE_CHECKING:
    from edge.measure.speed import SourceCost, Speed

_COLUMNS = "{:9} {:9} {:7} {:>9} {:>10} {:>8} {:>6} {:>8}"
_LEGEND = """
grey, bgr: the detector alone, at that size. daemon: all that `run` does with such a frame
(shrink, detect, track), against MOG2 alone on the grey frame. One thread."""


def _parse_sizes(
    _context: object, _option: object, texts: tuple[str, ...]
) -> list[tuple[int, int]]:
    sizes = []
    for text in texts:
        found = re.fullmatch(r"([0-9]{1,4})x([0-9]{1,4})", text.lower())
        if not found or not all(32 <= int(side) <= 4096 for side in found.groups()):
            raise click.BadParameter("write WIDTHxHEIGHT, each from 32 to 4096")
        sizes.append((int(found[1]), int(found[2])))
    return sizes


@click.command("bench")
@click.option("--source", metavar="S", help="Time this camera or clip, stage by stage.")
@click.option("--seconds", default=30.0, type=click.FloatRange(1), help="How much of the source.")
@click.option(
    "--size",
    "sizes",
    metavar="WxH",
    multiple=True,
    default=("160x120", "320x240", "640x480"),
    show_default=True,
    callback=_parse_sizes,
    help="A size of the generated scene.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@settings_options
def command(
    source: str | None,
    seconds: float,
    sizes: list[tuple[int, int]],
    as_json: bool,
    config_path: Path | None,
    camera: str | None,
    detector: str | None,
    settings: tuple[str, ...],
) -> None:
    """Measure frames a second on this device, beside OpenCV's MOG2.

    It times every detector unless one is chosen. --source or --camera times a real source.
    """
    import msgspec

    from edge.config.load import load_camera
    from edge.config.model import DetectorName
    from edge.measure import speed

    generated = source is None and camera is None
    _, chosen = load_camera(
        config_path,
        source="generated" if generated else source,
        camera=camera,
        detector=detector,
        settings=settings,
    )
    say = (lambda _: None) if as_json else click.echo
    report: dict[str, Any] = {}
    if generated:
        names = [chosen.detector] if detector else get_args(DetectorName)
        heads = ("detector", "size", "input", "frames/s", "median ms", "p99 ms", "MB", "x MOG2")
        say(_COLUMNS.format(*heads))
        report["results"] = []
        for size in sizes:
            for result in speed.measure_detectors(chosen, names, size):
                report["results"].append(result)
                say(_speed_row(result))
        say(_LEGEND)
    else:
        report["source"] = speed.measure_source(chosen, seconds)
        say(_source_text(report["source"]))
    # Read last, when the board is as hot as the work makes it.
    report["device"] = speed.describe_device()
    click.echo(msgspec.json.encode(report) if as_json else _device_text(report["device"]))


def _speed_row(row: "Speed") -> str:
    return _COLUMNS.format(
        row.detector,
        "{}x{}".format(*row.size),
        row.input,
        f"{row.fps:.0f}",
        f"{row.median_ms:.3f}",
        f"{row.p99_ms:.3f}",
        "-" if row.memory_mb is None else row.memory_mb,
        row.ratio_to_mog2,
    )


def _source_text(cost: "SourceCost") -> str:
    return "\n".join(
        [
            f"{cost.source}: {cost.size[0]}x{cost.size[1]} at {cost.fps:g} frames a second, "
            f"{cost.analysed_fps:g} of them analysed with {cost.detector}",
            *(f"  {stage:9}{ms:9.3f} ms a frame" for stage, ms in cost.ms_per_frame.items()),
            f"That takes {cost.core_percent:g}% of one core. From these costs, one core holds:",
            *(
                f"  {row.size[0]}x{row.size[1]} at {row.max_fps:g} frames a second"
                for row in cost.one_core_holds
            ),
        ]
    )


def _device_text(facts: dict[str, Any]) -> str:
    known = (
        f"{name} {value}"
        for name, value in facts.items()
        if value is not None and name != "versions"
    )
    versions = (f"{name} {number}" for name, number in facts["versions"].items())
    return f"\n{', '.join(known)}\n{', '.join(versions)}"
