"""The real daemon: its memory, its CPU and how soon it starts."""

import os
import sys
import time
from pathlib import Path

from bench.performance.decoding import encode
from bench.performance.tools import Bench, action, least_costs, table
from edge.demo.camera import looping_camera
from tests.support.daemon import EDGE_MOTION, Daemon
from tests.support.mosquitto import Mosquitto

_SETTLE_S, _WATCH_S = 22, 10  # every detector has trained by then


def memory(bench: Bench) -> str:
    frames = action(bench.sequences[0], (640, 480), 0, 600)
    clip = encode(frames, bench.scratch / "stream.mp4", 1, seconds=20)
    rows = []
    with Mosquitto(bench.scratch) as broker, looping_camera(clip) as url:
        for detector, cameras, page in (
            ("fusion", 1, False),
            ("fusion", 1, True),
            ("fusion", 16, False),
            ("stcs-ldp", 1, False),
            ("stcs-ldp", 4, False),
            ("cpb", 1, False),
            ("cpb", 4, False),
        ):
            config = bench.scratch / "config.toml"
            config.write_text("".join(f'cameras.c{n}.source = "{url}"\n' for n in range(cameras)))
            flags = ["--config", config, "--mqtt", broker.url, "--detector", detector]
            daemon = Daemon(bench.scratch, *flags, *["--web", "127.0.0.1:0"] * page)
            try:
                resident, peak, share = _watch(daemon.process.pid)
            finally:
                daemon.stop()
            if cameras == 1 and not page:
                alone = resident
            further = f"{(resident - alone) / (cameras - 1):.1f}" if cameras > 1 else ""
            what = f"{detector}{', with the page' * page}"
            rows.append([what, cameras, f"{resident:.0f}", f"{peak:.0f}", further, f"{share:.1%}"])
    heads = ["detector", "cameras", "resident MB", "peak MB", "MB a further camera", "of one core"]
    return table(heads, rows)


def _watch(pid: int) -> tuple[float, float, float]:
    def cpu_s() -> float:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    time.sleep(_SETTLE_S)
    before = cpu_s()
    time.sleep(_WATCH_S)
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    resident, peak = (int(status[key].split()[0]) / 1024 for key in ("VmRSS", "VmHWM"))
    return resident, peak, (cpu_s() - before) / _WATCH_S


def start_up(bench: Bench) -> str:
    clip = encode(
        action(bench.sequences[0], (640, 480), 0, 1), bench.scratch / "one.mp4", 1, 0, 0.03
    )
    python = [sys.executable, "-c"]
    helps, numpy, scans, runs, libraries = least_costs(
        [*EDGE_MOTION, "--help"],
        [*python, "import numpy"],
        [*EDGE_MOTION, "scan", clip],
        [*EDGE_MOTION, "run", "--source", clip, "--state-dir", bench.scratch],
        [*python, "import numpy, cv2, av"],
        rounds=10,
    )
    rows = [
        [what, f"{ours.wall_s * 1000:.0f}", against, f"{ours.wall_s / floor.wall_s:.2f}x"]
        for what, ours, against, floor in (
            ("`--help`", helps, "importing NumPy", numpy),
            ("`scan` of one frame", scans, "importing NumPy, OpenCV and PyAV", libraries),
            ("`run` on one frame", runs, "the same", libraries),
        )
    ]
    return table(["command, start to exit", "ms", "against", "ratio"], rows)
