"""Run from the clone, on a quiet machine: make performance FOOTAGE=folder"""

import re
import tempfile
from pathlib import Path

import click

from bench.performance import accuracy, daemon, decoding, detectors, others, scale
from bench.performance.tools import DOCS, Bench
from edge.measure.footage import find_footage

SECTIONS = {
    "machine": others.machine,
    "detectors": detectors.by_size,
    "covered": detectors.all_foreground,
    "accuracy": accuracy.against_speed,
    "instructions": others.instructions,
    "analysis": detectors.whole_analysis,
    "scan": decoding.scan_against_decoding,
    "memory": daemon.memory,
    "latency": others.latency,
    "page": others.page,
    "start": daemon.start_up,
    "scale": scale.tenfold,
}


@click.command()
@click.argument("footage", type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(list(SECTIONS)), multiple=True)
def main(footage: Path, only: tuple[str, ...]) -> None:
    """Measure each section, with FOOTAGE in CDnet's layout, and rewrite it in the page."""
    page = DOCS / "performance.md"
    for name in only or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            text = SECTIONS[name](Bench(footage, find_footage([footage]), Path(scratch)))
        click.echo(f"\n{name}\n{text}")
        before, _, after = re.split(f"(?s)(<!-- {name} -->.*?<!-- end -->)", page.read_text())
        page.write_text(f"{before}<!-- {name} -->\n{text}\n<!-- end -->{after}")


main()
