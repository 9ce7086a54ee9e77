"""Sections that another benchmark, or the machine itself, supplies."""

import re
import subprocess
import sys
from pathlib import Path

from bench.performance.tools import Bench
from edge.measure.speed import describe_device


def machine(_: Bench) -> str:
    facts = describe_device()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {number}" for name, number in facts["versions"].items())
    return (
        f"{facts['board']}{f', {model[1]}' if model else ''}, {facts['cores']} cores; {versions}."
    )


def instructions(_: Bench) -> str:
    subprocess.run(["make", "stage-arm-aarch64"], check=True, stdout=subprocess.DEVNULL)
    return _printed_by("make", "--silent", "--no-print-directory", "count-arm")


def latency(_: Bench) -> str:
    return _printed_by(sys.executable, "-m", "bench.latency", "--seconds=120")


def page(_: Bench) -> str:
    return _printed_by(sys.executable, "-m", "bench.page", "--seconds=90")


def _printed_by(*command: str) -> str:
    return f"```text\n{subprocess.check_output(command, text=True).strip()}\n```"
