import threading

import pytest

from edge.outputs.overrides import Overrides
from edge.outputs.state.files import StateFile
from tests.support.mosquitto import wait_until


def restart(overrides, folder, device="dev"):
    overrides.close(30)
    return Overrides(folder, device)


def commanded(folder):
    overrides = Overrides(folder, "dev")
    overrides.remember("porch", "armed", False, 50)
    overrides.remember("porch", "sensitivity", 80, 50)
    return overrides


def in_force(overrides, key="porch", configured=50):
    return overrides.armed(key), overrides.sensitivity(key, configured)


def test_values_survive_a_restart_on_their_own_device_only(tmp_path):
    overrides = restart(commanded(tmp_path / "new"), tmp_path / "new")
    assert in_force(overrides) == (False, 80)
    assert in_force(overrides, "yard") == (True, 50)
    assert in_force(restart(overrides, tmp_path / "new", "twin")) == (True, 50)


def test_a_change_in_the_config_ends_the_override_for_good(tmp_path):
    overrides = restart(commanded(tmp_path), tmp_path)
    assert in_force(overrides, configured=60) == (False, 60)
    assert in_force(restart(overrides, tmp_path), configured=50) == (False, 50)


def test_forget(tmp_path):
    overrides = commanded(tmp_path)
    overrides.forget("porch", "armed")
    assert in_force(overrides) == (True, 80)
    overrides.forget("porch", "sensitivity")
    assert in_force(restart(overrides, tmp_path)) == (True, 50)


def test_reading_writes_nothing(tmp_path):
    overrides = Overrides(tmp_path, "dev")
    in_force(overrides)
    overrides.remember("porch", "armed", True, 50)
    overrides.close(30)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "corrupt"),
        (b'{"format": 1, "content": {"\xff": {}}}', "corrupt"),
        (b'{"format": 1, "content": {"porch": {"sensitivity": 900}}}', "corrupt"),
        (b'{"format": 2, "content": []}', "other-version"),
    ],
)
def test_an_unusable_file_is_set_aside(tmp_path, content, why):
    (tmp_path / "overrides.dev.json").write_bytes(content)
    assert in_force(Overrides(tmp_path, "dev")) == (True, 50)
    assert (tmp_path / f"overrides.dev.json.{why}-1").read_bytes() == content


def test_values_hold_in_memory_and_are_saved_once_the_disk_allows(tmp_path, caplog):
    (tmp_path / "blocked").touch()
    overrides = commanded(tmp_path / "blocked" / "state")
    assert in_force(overrides) == (False, 80)
    wait_until(lambda: "a restart will forget it" in caplog.text)
    (tmp_path / "blocked").unlink()
    assert in_force(restart(overrides, tmp_path / "blocked" / "state")) == (False, 80)


def test_a_stalled_disk_holds_up_no_command(tmp_path, monkeypatch):
    moving = threading.Event()
    write = StateFile._write
    monkeypatch.setattr(StateFile, "_write", lambda *arguments: moving.wait() and write(*arguments))
    overrides = commanded(tmp_path)
    for value in range(1, 100):
        overrides.remember("porch", "sensitivity", value, 50)
    moving.set()
    assert in_force(restart(overrides, tmp_path)) == (False, 99)
