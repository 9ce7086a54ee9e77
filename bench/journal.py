"""Time `edge-motion events`, and the daemon's own use of the journal, when the journal is full.

Run from the clone: .venv/bin/python -m bench.journal
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from edge.outputs.state.journal import FILE_NAME, Entry, Journal
from tests.support.deliveries import visit

# A child begins with its parent's peak memory, so the command reports its own.
_EVENTS = """
import atexit, re, sys
from edge.cli import main
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status())[1], file=sys.stderr))
main()
"""


def entries(events: int) -> list[Entry]:
    return [Entry.new(message, "porch") for _ in range(events) for message in visit()]


def time_command(folder: Path, flags: list[str]) -> str:
    runs = []
    for _ in range(3):
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", _EVENTS, "events", "--state-dir", folder, *flags],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        runs.append(time.perf_counter() - began)
    return f"{min(runs):.2f} s, {int(done.stderr) / 1024:.0f} MB"


def measure(folder: Path, size: int) -> None:
    """Every event is undelivered, which is the most work for start-up and for the cap."""
    path = folder / FILE_NAME
    journal = Journal(path, "dev")
    for _ in range(size // 1000):
        journal.write(entries(1000), (), size)
    journal.close()
    click.echo(f"{size} events, {path.stat().st_size / 1e6:.1f} MB on disk")

    began = time.perf_counter()
    journal = Journal(path, "dev")
    journal.waiting_lanes(), journal.open_starts(), journal.newest(200)
    click.echo(f"  {'opening':18}{1000 * (time.perf_counter() - began):.0f} ms")
    costs = []
    for entry in entries(100):
        began = time.thread_time()
        journal.write([entry], (), size)
        costs.append(time.thread_time() - began)
    journal.close()
    click.echo(f"  {'one more message':18}{1000 * statistics.mean(costs):.2f} ms of CPU")
    for flags in ([], ["--json"], ["--csv"], ["--last", "20"]):
        click.echo(f"  {' '.join(['events', *flags]):18}{time_command(folder, flags)}")


@click.command(help=__doc__)
def main() -> None:
    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            measure(Path(folder), size)


if __name__ == "__main__":
    main()
