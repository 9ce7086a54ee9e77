"""Time from the decision to a local subscriber, journal included, while the real daemon analyses.

Run from the clone: .venv/bin/python -m bench.latency
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from tests.support.daemon import DEVICE, Daemon
from tests.support.mosquitto import Mosquitto
from tests.support.observed import OBSERVED, write_busy_doorway

_PERIOD_S = 2.0


def measure(folder: Path, cameras: int, seconds: float, nodelay: bool) -> dict[str, list[float]]:
    """Milliseconds to each event message, and to each ON."""
    clip = write_busy_doorway(folder / "doorway.mp4", seconds, (640, 480), _PERIOD_S)
    with Mosquitto(folder, options=f"set_tcp_nodelay {str(nodelay).lower()}") as broker:
        heard = broker.subscribe("edge-motion/#")
        tables = [f'[mqtt]\nurl = "{broker.url}"']
        tables += [f'[cameras.c{n}]\nsource = "{clip}"\noff_delay_s = 0.2' for n in range(cameras)]
        (folder / "config.toml").write_text("\n".join(tables))
        daemon = Daemon(folder, "--config", folder / "config.toml", command=OBSERVED)
        try:
            if daemon.wait(seconds * 4 + 60) != 0:
                raise click.ClickException(daemon.log)
        finally:
            daemon.kill()
        heard.sync()

    decided = {(told["id"], told["event_type"]): told["decided_s"] for told in daemon.printed}
    if len(heard.events()) != len(decided):
        raise click.ClickException(f"{len(decided)} messages decided, {len(heard.events())} heard")
    delays: dict[str, list[float]] = {"event": [], "ON": []}
    for number in range(cameras):
        topic = f"edge-motion/{DEVICE}/c{number}"
        ons = (message for message in heard.messages(f"{topic}/motion") if message.text == "ON")
        for message in heard.messages(f"{topic}/event"):
            decided_s = decided[message.json["id"], message.json["event_type"]]
            delays["event"].append(1000 * (message.time_s - decided_s))
            if message.json["event_type"] == "start":
                delays["ON"].append(1000 * (next(ons).time_s - decided_s))
    return delays


def sync_ms(folder: Path) -> float:
    """The median time of one small synced write: the floor that this disk sets."""
    times = []
    with (folder / "probe").open("wb", buffering=0) as file:
        for _ in range(50):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


@click.command(help=__doc__)
@click.option("--cameras", default=1, show_default=True, help="They all fire at the same moments.")
@click.option("--seconds", default=200.0, show_default=True)
@click.option("--nodelay", is_flag=True, help="Turn on Mosquitto's set_tcp_nodelay.")
@click.option("--folder", default=".", help="A folder on the disk that the journal should use.")
def main(cameras: int, seconds: float, nodelay: bool, folder: str) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name).absolute()
        delays = measure(scratch, cameras, seconds, nodelay)
        click.echo(f"{cameras} x 640x480; one synced write takes {sync_ms(scratch):.1f} ms")
    for kind, values in delays.items():
        median, p99, worst = np.percentile(values, [50, 99, 100])
        click.echo(
            f"{kind:5} {len(values):5} messages: median {median:.1f} ms, p99 {p99:.1f}, "
            f"worst {worst:.1f}"
        )


if __name__ == "__main__":
    main()
