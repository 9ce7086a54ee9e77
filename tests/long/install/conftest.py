import os
import subprocess
import sys

import pytest

from tests.support.checkout import copy_checkout


@pytest.fixture(scope="session")
def root():
    if os.geteuid() != 0:
        pytest.skip("a Debian tree needs root")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """For this machine's architecture."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*build, copy_checkout(folder / "source")], check=True)
    (built,) = folder.glob("*.whl")
    return built
