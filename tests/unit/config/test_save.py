import os
import threading

import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.config.load import load_config
from edge.config.model import Area, Zone
from edge.config.rewrite import rewritten
from edge.config.save import save_cameras
from edge.errors import EdgeMotionError

TRIANGLE = ((0.1, 0.1), (0.5, 0.1), (0.5, 0.9))
POINTS = "[[0.1, 0.1], [0.5, 0.1], [0.5, 0.9]]"

DOTTED = f"""# 1 my house
[cameras.porch]  # 2
source = "rtsp://cam/#x"
sensitivity = 50    # 3 the knob
zones.gate.points = {POINTS}  # 4
ignore.clock.points = {POINTS}
zones.path.points = {POINTS}
off_delay_s = 5

# 5 the yard
[cameras.yard]
source = "1"
"""
HEADERS = f"""[cameras.porch.zones.path]
points = {POINTS}
[cameras.porch]
  source = '0'  # 1
  name = '''
[cameras.fake]
sensitivity = 1 '''

# 2 the gate
[cameras."porch".zones.gate]  # 3
name = "a \\" = [ {{"
points = [
  [0.1, 0.1],  # 4 the post
  [0.5, 0.1],
  [0.5, 0.9],
]

# 5 the broker
[mqtt]
url = "mqtt://broker"
[cameras.porch.ignore]
clock = {{ points = {POINTS} }}"""
INLINE = f"""[cameras]
# 1
porch = {{ source = "0", zones.gate.points = {POINTS}, fusion = {{}} }}  # 2
"""
TOP_LEVEL = f"""cameras.porch.source = "0"  # 1
cameras . porch . zones.gate.points = {POINTS}

[mqtt]  # 2
url = "mqtt://broker"
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "config.toml").write_text(DOTTED)
    return tmp_path / "config.toml"


def save(path, key="porch", flags=None, **values):
    before = load_config(path, **flags or {}).cameras
    after = before | {key: replace(before[key], **values)}
    save_cameras(path, before, after)
    return after


def test_only_the_changed_keys_are_touched(path):
    zones = load_config(path).cameras["porch"].zones | {"door": Zone(TRIANGLE, name='The "door"')}
    save(path, sensitivity=7, detector="cpb", zones=zones, ignore={})
    assert path.read_text() == (
        DOTTED.replace("= 50 ", "= 7 ")
        .replace(f"ignore.clock.points = {POINTS}\n", "")
        .replace(
            "off_delay_s = 5\n",
            f'zones.door.points = {POINTS}\nzones.door.name = "The \\"door\\""\n'
            'off_delay_s = 5\ndetector = "cpb"\n',
        )
    )


def test_a_new_zone_gets_a_header_where_the_others_have_one():
    text = rewritten(HEADERS, {("cameras", "porch", "zones", "door", "points"): TRIANGLE})
    assert f"]\n\n[cameras.porch.zones.door]\npoints = {POINTS}\n\n# 5 the broker" in text


shapes = st.sampled_from([TRIANGLE, ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.25, 1e-05))])
keys = st.sampled_from(["gate", "path", "clock", "new", "0", "points"])
zones = st.builds(
    Zone, shapes, name=st.none() | st.text(max_size=6), sensitivity=st.none() | st.integers(1, 100)
)
edits = st.fixed_dictionaries(
    {},
    optional={
        "sensitivity": st.integers(1, 100),
        "min_area": st.floats(0, 0.5),
        "zones": st.dictionaries(keys, zones, max_size=3),
        "ignore": st.dictionaries(keys, st.builds(Area, shapes), max_size=2),
    },
)


@pytest.mark.parametrize("text", [DOTTED, HEADERS, INLINE, TOP_LEVEL], ids=range(4))
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(edits, min_size=1, max_size=3), st.booleans())
def test_any_edits_read_back_and_keep_every_comment(tmp_path_factory, text, rounds, windows):
    path = tmp_path_factory.getbasetemp() / "edited.toml"
    path.write_bytes(("\ufeff" + text.replace("\n", "\r\n") if windows else text).encode())
    mqtt = load_config(path).mqtt
    for values in rounds:
        assert save(path, **values) == load_config(path).cameras
    assert load_config(path).mqtt == mqtt
    saved = path.read_bytes().decode()
    assert all(saved.count(f"# {n}") == text.count(f"# {n}") for n in range(1, 6))
    assert saved.startswith("\ufeff") == windows
    assert saved.count("\r\n") == (saved.count("\n") if windows else 0)


def test_mode_owner_and_link_are_kept(path, tmp_path):
    link = tmp_path / "link.toml"
    link.symlink_to(path.name)
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    save(link, sensitivity=9)
    after = path.stat()
    assert link.is_symlink() and "sensitivity = 9" in path.read_text()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)
    assert after.st_ino != before.st_ino  # replaced in one step, never written in place


def test_flags_stay_out_of_the_file(path):
    save(path, flags={"detector": "cpb", "settings": ["off_delay_s=9"]}, sensitivity=9)
    assert path.read_text() == DOTTED.replace("= 50 ", "= 9 ")


@pytest.mark.parametrize(
    ("text", "table"), [("", "camera"), ("[web]", "camera"), ("[cameras.porch]", "porch")]
)
def test_a_camera_given_by_source_saves_where_its_settings_came_from(path, text, table):
    path.write_text(text)
    flags = {"source": "rtsp://user:secret@cam", "web": "localhost:1"}
    after = save(path, "camera", flags, sensitivity=9)
    assert tomli.loads(path.read_text())["cameras"] == {table: {"sensitivity": 9}}
    assert load_config(path, **flags).cameras == after


def test_writers_at_once_lose_nothing(path):
    before = load_config(path).cameras

    def add(key):
        zones = before["porch"].zones | {key: Zone(TRIANGLE)}
        save_cameras(path, before, {"porch": replace(before["porch"], zones=zones)})

    writers = [threading.Thread(target=add, args=(f"z{n}",)) for n in range(8)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len(load_config(path).cameras["porch"].zones) == 2 + 8


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        ("[cameras.porch", "not valid TOML"),
        ("cameras = 3", "must be tables"),
        ('[cameras.other]\nsource = "0"', "no longer has a camera porch"),
        ('[cameras.porch]\nsource = "0"\nmax_area = 0.1', "min_area must be below max_area"),
        ('[cameras.porch]\nsource = "0"\nzones = 3', "must hold named tables"),
        ('[cameras.porch]\nsource = "0"\n#' + "x" * (2**20 - 40), "would pass 1024 KB"),
    ],
    ids=range(6),
)
def test_a_file_that_would_not_load_is_left_alone(path, meanwhile, message):
    before = load_config(path).cameras
    path.write_text(meanwhile)
    after = {"porch": replace(before["porch"], min_area=0.2, zones={"new": Zone(TRIANGLE)})}
    with pytest.raises(EdgeMotionError, match=message):
        save_cameras(path, before, after)
    assert path.read_text() == meanwhile


def test_a_read_only_file_is_respected(path):
    path.chmod(0o444)
    with pytest.raises(EdgeMotionError, match="read-only"):
        save(path, sensitivity=9)


def test_a_full_disk_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(EdgeMotionError, match="No space left"):
        save(path, sensitivity=9)
    assert path.read_text() == DOTTED
    assert list(path.parent.iterdir()) == [path]
