import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from edge import device
from edge.checkup import board, camera, doctor, service
from edge.checkup.broker import BrokerReport
from edge.cli import main
from edge.config.load import parse_config
from edge.config.model import Camera
from edge.sources.find import FoundCamera


@pytest.fixture
def examine(tmp_path):
    def run(text, *flags):
        path = tmp_path / "config.toml"
        path.write_text(text)
        command = ["doctor", "--config", str(path), *flags]
        return CliRunner().invoke(main, command, catch_exceptions=False)

    return run


def test_a_sound_device_passes_every_check(examine, footage, attached):
    attached.append(FoundCamera("picamera:0", "imx708"))
    result = examine(f'cameras.porch.source = "{footage}"')

    assert result.exit_code == 0
    subjects = [line[8:].partition(":")[0] for line in result.output.splitlines()]
    expected = "config,permissions,camera porch,attached,numpy,clock,disk,throttling"
    assert subjects == expected.split(",")
    assert "picamera:0 (imx708)" in result.output


def test_one_fault_hides_no_other(examine, footage, tmp_path):
    (tmp_path / "taken").touch()
    text = f"""
        cameras.gone.source = "gone.mp4"
        cameras.porch = {{ source = "{footage}", password_file = "lost" }}
    """
    result = examine(text, "--state-dir", str(tmp_path / "taken" / "state"))

    assert result.exit_code == 1
    for line in ("FAILED  camera gone", "ok      camera porch", "FAILED  permissions"):
        assert line in result.output
    assert "FAILED  disk: cannot write" in result.output


@pytest.mark.parametrize(
    ("text", "cause"), [("cameras.a.sorce = 0", "did you mean source"), ("", "has no camera")]
)
def test_a_wrong_config_exits_2_and_the_board_is_still_checked(examine, text, cause):
    result = examine(text)

    assert result.exit_code == 2
    assert cause in result.output and "ok      disk" in result.output


def test_a_driver_that_never_returns_is_reported(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(camera, "open_source", lambda _: released.wait())
    monkeypatch.setattr(camera, "DEADLINE_S", 0.01)

    finding = camera.check_camera("porch", Camera(source="picamera"))
    released.set()
    assert finding.failed and "hangs" in finding.text


@pytest.mark.parametrize(("used", "verdict"), [(True, "FAILED"), (False, "warning")])
def test_the_numpy_clash_is_named(monkeypatch, tmp_path, used, verdict):
    (tmp_path / "picamera2.py").write_text('raise ValueError("numpy.dtype size changed")')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2", raising=False)

    finding = camera.check_numpy(pi_camera_used=used)
    assert finding.verdict == verdict and "another numpy" in finding.text


@pytest.mark.parametrize(
    ("temperature_c", "throttled", "verdict", "remedy"),
    [
        (None, None, "note", "does not tell"),
        (50, False, "ok", "50 °C"),
        (50, True, "warning", "power supply"),
        (84, True, "warning", "fan"),
        (78, False, "warning", "fan"),
    ],
)
def test_heat_and_weak_power_get_their_own_remedies(
    monkeypatch, temperature_c, throttled, verdict, remedy
):
    vitals = SimpleNamespace(temperature_c=temperature_c, throttled=throttled)
    monkeypatch.setattr(device, "vitals", lambda: vitals)

    finding = board.check_throttling()
    assert finding.verdict == verdict and remedy in finding.text


@pytest.mark.parametrize(("synced", "verdict"), [(True, "ok"), (False, "warning")])
def test_the_clock(monkeypatch, synced, verdict):
    monkeypatch.setattr(board, "clock_synced", lambda: synced)
    assert board.check_clock().verdict == verdict


def test_a_nearly_full_disk_is_a_warning_and_nothing_is_left_on_it(monkeypatch, tmp_path):
    monkeypatch.setattr(board.shutil, "disk_usage", lambda _: SimpleNamespace(free=42 * 10**6))

    finding = board.check_disk("disk", tmp_path / "not" / "yet")
    assert finding.verdict == "warning" and "42 MB" in finding.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("login", "verdict"), [("me:secret@", "warning"), ("me@", "ok"), ("", "ok")]
)
def test_a_password_that_every_user_can_read_is_a_warning(login, verdict):
    config = parse_config(f'mqtt.url = "mqtt://{login}broker"')

    (finding,) = board.check_permissions(Path("/etc/passwd"), config)
    assert finding.verdict == verdict and "secret" not in finding.text


def test_a_password_in_a_private_file_is_fine(tmp_path):
    (tmp_path / "secret").write_text("x")
    (tmp_path / "secret").chmod(0o600)
    config = parse_config(f'[mqtt]\nurl = "mqtt://broker"\npassword_file = "{tmp_path}/secret"')

    assert [f.verdict for f in board.check_permissions(Path("/etc/passwd"), config)] == ["ok"]


@pytest.mark.parametrize(
    ("available", "verdict"), [({"porch": True}, "ok"), ({"porch": False}, "FAILED"), ({}, "note")]
)
def test_a_camera_that_the_service_holds_is_not_opened(monkeypatch, available, verdict):
    monkeypatch.setattr(service, "owns", lambda _: True)
    monkeypatch.setattr(service, "_property", lambda name: "active" * (name == "ActiveState"))
    monkeypatch.setattr(doctor, "check_broker", lambda *_: BrokerReport([], available))
    config = parse_config('mqtt.url = "mqtt://broker"\ncameras.porch.source = "picamera"')

    (finding,) = doctor.check_connections(config, service.CONFIG)
    assert finding.verdict == verdict and "the service" in finding.text
