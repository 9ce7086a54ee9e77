"""Each command on a usual job, and on one ten times as large."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tomlkit

from bench.performance.decoding import encode
from bench.performance.detectors import strips
from bench.performance.tools import Bench, action, least_costs, table
from edge.outputs.state.journal import FILE_NAME, Entry, Journal
from edge.scenes import Scene, actors, nuisances, write_clip
from tests.support.daemon import EDGE_MOTION
from tests.support.deliveries import visit
from tests.support.road import write_road_clip

# Makes a job's files in a folder, at 1 or 10 times the size, and returns its arguments.
Job = Callable[[Bench, Path, int], list[object]]


def _clip(bench: Bench, folder: Path, size=(320, 240), seconds=120) -> Path:
    return encode(action(bench.sequences[0], size, 0, 600), folder / "clip.mp4", 1, 0, seconds)


def _length(bench: Bench, folder: Path, times: int) -> list[object]:
    return ["scan", _clip(bench, folder, seconds=120 * times)]


def _pixels(bench: Bench, folder: Path, times: int) -> list[object]:
    size = (640, 360) if times == 1 else (2024, 1138)
    return ["scan", _clip(bench, folder, size)]


def _zones(bench: Bench, folder: Path, times: int) -> list[object]:
    (folder / "config.toml").write_text(
        tomlkit.dumps({"cameras": {"a": {"zones": strips(5 * times)}}})
    )
    return ["scan", "--config", folder / "config.toml", _clip(bench, folder)]


def _objects(_: Bench, folder: Path, times: int) -> list[object]:
    rng = np.random.default_rng(0)
    routes = ([(t, *rng.uniform(0.05, 1, 2)) for t in range(0, 125, 4)] for _ in range(5 * times))
    layers = (*(actors.animal(route, 0.04) for route in routes), nuisances.sensor_noise())
    write_clip(Scene(120, layers, size=(320, 240)), folder / "clip.mp4")
    return ["scan", folder / "clip.mp4"]


def _journal(_: Bench, folder: Path, times: int) -> list[object]:
    count = 10_000 * times
    entries = [Entry.new(message, "porch") for _ in range(count) for message in visit()]
    journal = Journal(folder / FILE_NAME, "dev")
    journal.write(entries, [entry.key for entry in entries], count)
    journal.close()
    return ["events", "--state-dir", folder, "--csv"]


def _examples(_: Bench, folder: Path, times: int) -> list[object]:
    for seed in range(8 * times):
        write_road_clip(folder / str(seed % 2) / f"{seed}.mp4", seed, visited=bool(seed % 2))
    return ["tune", folder / "1", folder / "0"]


def _scored(bench: Bench, folder: Path, times: int) -> list[object]:
    original = bench.sequences[0].folder
    for copy in range(times):
        (folder / str(copy)).mkdir()
        for part in original.iterdir():
            (folder / str(copy) / part.name).symlink_to(part)
    return ["eval", folder]


JOBS: dict[str, Job] = {
    "`scan`, 2 minutes of 320x240": _length,
    "`scan`, 640x360 pixels": _pixels,
    "`scan`, 5 zones": _zones,
    "`scan`, 5 moving objects": _objects,
    "`events`, exporting a full journal of 10,000": _journal,
    "`tune`, 8 clips of 9 s": _examples,
    "`eval`, one sequence": _scored,
}


def tenfold(bench: Bench) -> str:
    rows = []
    for number, (what, job) in enumerate(JOBS.items()):
        commands = []
        for times in (1, 10):
            (folder := bench.scratch / f"{number}-{times}").mkdir()
            commands.append([*EDGE_MOTION, *job(bench, folder, times)])
        costs = least_costs(*commands, rounds=2)
        rows.append([what, *(f"{cost.cpu_s:.2f} s, {cost.peak_mb:.0f} MB" for cost in costs)])
    return table(["job", "CPU time, peak memory", "at ten times the size"], rows)
