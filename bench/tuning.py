"""`edge-motion tune` on a generated camera with a busy road: its scores, time and memory.

Run from the clone: .venv/bin/python -m bench.tuning
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import click

from tests.support.daemon import EDGE_MOTION
from tests.support.road import write_road_clip


def measured(*arguments: object) -> tuple[str, float, float]:
    """A command's output, CPU seconds and peak megabytes."""
    with subprocess.Popen([*EDGE_MOTION, *arguments], stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise click.ClickException(f"{arguments[0]} failed")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@click.command(help=__doc__)
@click.option("--clips", default=5, show_default=True, help="In each folder.")
@click.option("--seconds", default=15, show_default=True, help="Of each clip.")
@click.option("--seed", default=100, show_default=True)
def main(clips: int, seconds: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, "unwanted"), Path(name, "wanted")]
        for number in range(2 * clips):
            path = folders[number % 2] / f"{number}.mp4"
            write_road_clip(
                path, seed + number, visited=number % 2, seconds=seconds, size=(640, 480)
            )
        _, scan_s, _ = measured("scan", *folders)
        output, tune_s, peak_mb = measured("tune", "--json", *reversed(folders))
    for column, score in json.loads(output)["scores"].items():
        click.echo(
            f"{column:9}{score['caught']} of {score['wanted']} visits, "
            f"{score['false_events']} false events"
        )
    click.echo(
        f"{2 * clips * seconds} s of 640x480 clips: {tune_s:.1f} s of CPU, "
        f"{tune_s / scan_s:.1f} times that of scan; {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    main()
