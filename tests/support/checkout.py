"""Copies of the checkout to build from, and a check that an installed copy really works."""

import json
import shutil
import subprocess
from pathlib import Path

from edge.scenes import make_scene, write_clip

CHECKOUT = Path(__file__).parents[2]
_SCENE = make_scene("demo", size=(320, 240))


def copy_checkout(destination):
    """What a clone would hold, with any uncommitted work."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, destination / name)
    return destination


def write_visit(path):
    """A light switch at 3 s, and a visitor from 6 s."""
    write_clip(_SCENE, path)
    return path


def assert_finds_the_visit(scan_output):
    (event,) = (json.loads(line) for line in scan_output.splitlines() if line.startswith("{"))
    assert 5.5 < event["start_s"] < 8 < event["end_s"] < 12
