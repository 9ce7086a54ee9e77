"""Installs with pip outside the checkout, and the unit tests on the oldest and newest Python."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.checkout import assert_finds_the_visit, copy_checkout, write_visit


def from_sdist(folder):
    source = copy_checkout(folder / "source")
    build = "from setuptools.build_meta import build_sdist; build_sdist('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.rmtree(source)
    return next(folder.glob("*.tar.gz"))


def from_git(folder):
    source = copy_checkout(folder / "source")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=all"]):
        subprocess.run([*git, *step], check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("origin", ["wheel", "sdist", "git"])
def test_an_installed_copy_scans(request, tmp_path, origin):
    makers = {"sdist": from_sdist, "git": from_git}
    requirement = makers[origin](tmp_path) if origin in makers else request.getfixturevalue(origin)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", requirement], check=True)

    def run(program, *arguments):
        command = [tmp_path / "venv/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    assert_finds_the_visit(
        run("edge-motion", "scan", "--json", write_visit(tmp_path / "visit.mp4"))
    )
    run("python", "-m", "edge.checkup.selftest")
    assert next(tmp_path.glob("venv/lib/*/site-packages/edge/web/static/index.html"), None)


@pytest.mark.parametrize("version", ["3.10", "3.13"])
def test_the_unit_tests_pass(tmp_path, version):
    """The interpreter is python3.N on PATH, or is named by EDGE_MOTION_PYTHON_3_N."""
    variable = f"EDGE_MOTION_PYTHON_{version.replace('.', '_')}"
    python = shutil.which(os.environ.get(variable, f"python{version}"))
    assert python, f"put python{version} on PATH, or set {variable}"
    # With pyenv, what is on PATH is a shim that has to be told the version.
    ask = [python, "-c", "import sys; print(sys.executable)"]
    python = subprocess.check_output(ask, env=os.environ | {"PYENV_VERSION": version}, text=True)

    make = ["make", "--silent", "test", f"PYTHON={python.strip()}"]
    subprocess.run(make, cwd=copy_checkout(tmp_path), check=True)
