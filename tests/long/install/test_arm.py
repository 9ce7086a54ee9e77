"""The wheels and the 32-bit install, under QEMU."""

import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.checkout import CHECKOUT, assert_finds_the_visit, write_visit
from tests.support.debian import emulated_armhf, need_packages

SYSTEMS = Path(CHECKOUT, os.environ.get("ARM_SYSTEMS", ".arm"))


def make(*arguments):
    subprocess.run(
        ["make", "--silent", f"ARM_SYSTEMS={SYSTEMS}", *arguments], cwd=CHECKOUT, check=True
    )


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    make("wheels", f"WHEELS={folder}")
    return folder


@pytest.mark.parametrize(
    ("system", "tag", "versions"),
    [
        ("aarch64", "cp311-abi3", "3.11 1.24"),
        ("aarch64-trixie", "cp311-abi3", "3.13 2.2"),
        ("aarch64-cp310", "cp310-cp310", "3.10 2."),
    ],
)
def test_the_aarch64_wheel_scans(wheels, tmp_path, system, tag, versions):
    python = SYSTEMS / system / "python"
    make(python)
    (wheel,) = wheels.glob(f"*-{tag}-manylinux*_aarch64.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)

    def run(*arguments):
        return subprocess.check_output([python, *arguments], cwd=tmp_path, text=True)

    report = "import sys, numpy; print('%d.%d' % sys.version_info[:2], numpy.__version__)"
    assert run("-c", report).startswith(versions)
    assert_finds_the_visit(run("-m", "edge", "scan", "--json", write_visit(tmp_path / "visit.mp4")))


@pytest.mark.parametrize(("suite", "features"), [("bookworm", "vfp neon"), ("trixie", "vfp")])
def test_the_installer_builds_on_32_bit(root, tmp_path, suite, features):
    """In a chroot, as when an image is prepared. The emulated compiler makes it very slow."""
    need_packages("binutils")
    with emulated_armhf(suite, tmp_path, features) as tree:
        print(tree.run("/src/install.sh"))

        where = "import numpy, cv2, av; print(numpy.__file__, cv2.__file__, av.__file__)"
        files = tree.run(f"/opt/edge-motion/current/bin/python -c '{where}'").split()
        neon = "neon" in features
        assert [file.startswith("/usr/lib/") for file in files] == [True, True, not neon]
        kernel = next((tree / "/opt/edge-motion").glob("release-*/**/edge/kernels/shrink*.so"))
        attributes = subprocess.check_output(["readelf", "--arch-specific", kernel], text=True)
        assert ("NEON" in attributes) == neon
        assert tree.run("systemctl is-enabled edge-motion") == "enabled"

        write_visit(tree / "/srv/visit.mp4")
        assert_finds_the_visit(tree.run("edge-motion scan --json /srv/visit.mp4"))
