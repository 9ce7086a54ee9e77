"""systemd's own opinion of the unit. tests/long runs it."""

import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture(params=["pi", "jetson"])
def unit(request, tmp_path):
    """A copy that starts a program which exists here, as `verify` demands."""
    text = (CHECKOUT / "systemd/edge-motion.service").read_text()
    path = tmp_path / "edge-motion.service"
    path.write_text(text.replace("/opt/edge-motion/current/bin/edge-motion", "/bin/true"))
    if request.param == "jetson":
        (tmp_path / "edge-motion.service.d").mkdir()
        shutil.copy(CHECKOUT / "systemd/jetson.conf", tmp_path / "edge-motion.service.d")
    return path


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def test_systemd_understands_every_line(unit):
    # Without the option, it exits 0 despite settings that it ignores.
    result = analyze("verify", "--recursive-errors=no", unit)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_its_exposure_is_at_most_2(unit):
    result = analyze("security", "--offline=true", "--threshold=20", unit)
    assert result.returncode == 0, result.stdout


def test_the_shell_scripts_are_sound():
    scripts = [CHECKOUT / "install.sh", *CHECKOUT.glob("packaging/*.sh")]
    result = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
