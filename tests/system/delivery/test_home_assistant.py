"""Runs home_assistant/scenarios.py in Home Assistant's own Python."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


def test_in_real_home_assistant(tmp_path, doorway):
    python = ROOT / ".tools/home-assistant/bin/python"
    assert python.exists(), "Home Assistant is missing; run tests/system/install-programs.sh"
    options = ["--quiet", "--tb=short", "--show-capture=stdout", f"--basetemp={tmp_path}/inner"]
    result = subprocess.run(
        [python, "-m", "pytest", *options, "scenarios.py"],
        cwd=HERE / "home_assistant",
        env={name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        | {"PROJECT_PYTHON": sys.executable, "DOORWAY_CLIP": str(doorway)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr
