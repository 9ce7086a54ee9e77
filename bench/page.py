"""What the page costs: daemons watch one stream at once, with it off, unwatched and watched.

A second daemon with it off shows the noise. Five viewers watch, and one of them has stalled.
Then the time of its requests with 16 cameras of 50 zones.
Run from the clone: .venv/bin/python -m bench.page
"""

import json
import multiprocessing
import re
import socket
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import click
import numpy as np

from edge.demo.camera import looping_camera
from tests.support.daemon import Daemon
from tests.support.mosquitto import Mosquitto
from tests.support.observed import write_busy_doorway

_PAGE = ("--web", "127.0.0.1:0")
_LIVE = "api/cameras/camera/live"
_WARM_UP_S = 15
_open = build_opener(ProxyHandler({})).open


def ask(url: str, method: str = "GET", body: object = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    with _open(Request(url, data, {"Content-Type": "application/json"}, method=method)) as answer:
        return answer.read()


def view(url: str) -> None:
    """Ask what the page's script asks, as often."""
    after = ""
    for turn in range(10**9):
        began = time.monotonic()
        if live := ask(f"{url}{_LIVE}?after={after}"):
            after = json.loads(live)["time_s"]
        if turn % 12 == 0:
            ask(f"{url}api/status")
            ask(f"{url}api/cameras/camera/events")
        time.sleep(max(began + 0.125 - time.monotonic(), 0))


def stall(url: str) -> None:
    """Keep asking and never read."""
    while True:
        with socket.socket() as viewer, suppress(OSError):  # the daemon drops it in time
            viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            viewer.connect(("127.0.0.1", urlsplit(url).port))
            while True:
                viewer.sendall(f"GET /{_LIVE} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                time.sleep(0.125)


def address(daemon: Daemon) -> str:
    daemon.wait_for_log("page is at")
    return re.search(r"page is at (\S+)", daemon.log)[1]


def usage(daemon: Daemon) -> np.ndarray:
    """CPU seconds, and resident megabytes."""
    process = Path(f"/proc/{daemon.process.pid}")
    cpu_ns = sum(int(task.read_text().split()[0]) for task in process.glob("task/*/schedstat"))
    resident_kb = int(re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())[1])
    return np.array([cpu_ns / 1e9, resident_kb / 1024])


def delays_ms(starts: list) -> list[float]:
    """From the arrival of the frame that fired to the subscriber."""
    wall_s = time.time() - time.monotonic()
    delays = []
    for heard in starts:
        event = heard.json
        first_s = datetime.fromisoformat(event["time"].replace("Z", "+00:00")).timestamp()
        delays.append(
            1000 * (heard.time_s + wall_s - first_s - event["fired_s"] + event["start_s"])
        )
    return delays


def compare(folder: Path, camera: str, seconds: float) -> None:
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder, options="set_tcp_nodelay true"))
        heard = broker.subscribe()
        daemons = {}
        for name in ("off", "off-again", "unwatched", "watched"):
            (folder / name).mkdir()
            flags = ["--source", camera, "--mqtt", broker.url, "--set", "off_delay_s=0.2"]
            flags += _PAGE * name.endswith("watched")
            daemons[name] = Daemon(folder / name, *flags, env={"EDGE_MOTION_DEVICE_ID": name})
            stack.callback(daemons[name].kill)
        for name in daemons:
            heard.wait_for(f"+/{name}/camera/available", "online")
        for role in (view, view, view, view, stall):
            viewer = multiprocessing.get_context("spawn").Process(
                target=role, args=(address(daemons["watched"]),)
            )
            viewer.start()
            stack.callback(viewer.kill)
        time.sleep(_WARM_UP_S)
        heard.clear()
        before = {name: usage(daemon) for name, daemon in daemons.items()}
        time.sleep(seconds)
        after = {name: usage(daemon) for name, daemon in daemons.items()}
        if len(multiprocessing.active_children()) < 5:
            raise click.ClickException("a viewer failed")

        click.echo(
            "page       % of a core  against off     MB  growth  "
            "events  median ms  worst ms  dropped  outbox"
        )
        for name in daemons:
            cpu_s, growth = after[name] - before[name]
            events = heard.messages(f"+/{name}/camera/event")
            delays = delays_ms([one for one in events if one.json["event_type"] == "start"])
            health = [one.json for one in heard.messages(f"+/{name}/camera/health")]
            click.echo(
                f"{name:10} {100 * cpu_s / seconds:11.2f} "
                f"{cpu_s / (after['off'] - before['off'])[0] - 1:+12.1%} "
                f"{after[name][1]:6.1f} {growth:+7.1f} {len(delays):7} "
                f"{statistics.median(delays):10.1f} {max(delays):9.1f} "
                f"{health[-1]['dropped'] - health[0]['dropped']:8} "
                f"{max(one['outbox']['waiting'] for one in health):7}"
            )


def time_requests(folder: Path, camera: str) -> None:
    zones = {f"z{n}": {"points": [[n / 50, 0], [(n + 1) / 50, 0], [0.5, 1]]} for n in range(50)}
    lines = "".join(f"zones.{key}.points = {zone['points']}\n" for key, zone in zones.items())
    config = folder / "large.toml"
    config.write_text("".join(f'[cameras.c{n}]\nsource = "{camera}"\n{lines}' for n in range(16)))
    daemon = Daemon(folder, "--config", config, *_PAGE)
    try:
        url = address(daemon)
        time.sleep(_WARM_UP_S)
        times: dict[str, list[float]] = {}
        for turn in range(20):
            zones["z0"]["points"][2][0] = turn / 100
            for path, *how in (
                ["status"],
                ["cameras/c0/live"],
                ["cameras/c0", "PATCH", {"zones": zones}],
                ["save", "POST", {}],
            ):
                began = time.perf_counter()
                ask(f"{url}api/{path}", *how)
                times.setdefault(path, []).append(1000 * (time.perf_counter() - began))
            time.sleep(0.2)
    finally:
        daemon.kill()
    medians = (f"{path} {statistics.median(each):.0f}" for path, each in times.items())
    click.echo(f"16 cameras of 50 zones, median ms: {', '.join(medians)}")


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(30), default=120, show_default=True)
def main(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with looping_camera(write_busy_doorway(folder / "door.mp4", 12, (640, 480))) as camera:
            compare(folder, camera, seconds)
            time_requests(folder, camera)


if __name__ == "__main__":
    main()
