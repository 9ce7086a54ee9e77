import os
import stat

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.checkup.new_config import config_text
from edge.cli import main
from edge.config.load import load_config, parse_config
from edge.sources.find import FoundCamera


@pytest.fixture
def path(tmp_path):
    return tmp_path / "etc" / "config.toml"


@pytest.fixture
def setup(path):
    def run(*flags, answers=(), env=None):
        typed = "".join(f"{answer}\n" for answer in answers)
        command = ["setup", "--config", str(path), *flags]
        return CliRunner().invoke(main, command, typed, env, catch_exceptions=False)

    return run


def test_flags_alone_write_a_private_config_that_keeps_no_pictures(setup, path, footage):
    result = setup("--source", footage, "--name", "Café door", "--mqtt", "none")

    assert result.exit_code == 0
    assert "gives 64x48 frames" in result.output
    config = load_config(path)
    camera = config.cameras["cafe_door"]
    assert (camera.source, camera.name, config.mqtt) == (footage, "Café door", None)
    assert not (camera.save_snapshots or camera.save_clips or camera.publish_snapshots)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert len(path.read_text().splitlines()) < 25


def test_answers_and_flags_give_the_same_file(setup, path, attached):
    attached += [FoundCamera("picamera:0", "imx708"), FoundCamera("/dev/video4", "Webcam")]
    password = ' p@ss "#1" \\ '
    answers = ["2", "Shed", "mqtts://broker.local", "pi", password, "/etc/ca.crt", "y", "n"]
    assert setup("--no-test", answers=answers).exit_code == 0
    asked = path.read_text()
    path.unlink()

    flags = ["--source=/dev/video4", "--name=Shed", "--mqtt=mqtts://broker.local"]
    flags += ["--mqtt-username=pi", "--mqtt-ca-file=/etc/ca.crt", "--save-snapshots"]
    assert setup("--no-test", *flags, env={"EDGE_MOTION_MQTT_PASSWORD": password}).exit_code == 0

    config = load_config(path)
    assert config == parse_config(asked)
    assert (config.mqtt.password, config.mqtt.ca_file) == (password, "/etc/ca.crt")
    assert config.cameras["shed"].save_snapshots and not config.cameras["shed"].publish_snapshots


@settings(derandomize=True, deadline=None)
@given(name=st.text(), username=st.text(), password=st.text())
def test_any_name_and_password_come_back_unchanged(name, username, password):
    login = {"username": username, "password": password}
    text = config_text({"source": "0", "name": name} | login, {"url": "mqtt://broker"} | login)

    config = parse_config(text)
    (camera,) = config.cameras.values()
    assert (camera.name, camera.username, camera.password) == (name, username, password)
    assert (config.mqtt.username, config.mqtt.password) == (username, password)


def test_the_commented_examples_are_valid():
    text = config_text({"source": "0", "name": "玄関"}, None)
    for example in ("zones.gate", "[mqtt]", "url ="):
        text = text.replace(f"# {example}", example)

    config = parse_config(text)
    assert list(config.cameras["camera"].zones) == ["gate"]
    assert config.mqtt.url == "mqtt://broker.local"


def test_an_existing_config_is_replaced_only_on_request_and_then_kept(setup, path, footage):
    flags = ("--source", footage, "--mqtt", "none")
    path.parent.mkdir()
    path.write_text("# mine")

    for refused in (setup(*flags), setup("--yes"), setup(answers=[""])):
        assert refused.exit_code == 2 and "--force" in refused.output
    assert path.read_text() == "# mine"

    assert setup(*flags, "--force").exit_code == 0
    second = path.read_text()
    assert setup(answers=["y", footage, "Third", "none", "n"]).exit_code == 0
    assert path.with_name("config.toml.old").read_text() == "# mine"
    assert path.with_name("config.toml.old1").read_text() == second
    assert list(load_config(path).cameras) == ["third"]


def test_a_camera_that_fails_its_test_writes_nothing(setup, path, tmp_path):
    result = setup("--source", str(tmp_path / "absent.mp4"), "--yes")

    assert result.exit_code == 1
    assert "absent.mp4" in result.output and "--no-test" in result.output
    assert not path.exists()


def test_wrong_and_failing_answers_are_asked_again(setup, path, footage, tmp_path):
    failing = [tmp_path / "absent.mp4", "", "y"]
    result = setup(answers=["ftp://camera", *failing, footage, "", "broker:port", "", "n"])

    assert result.exit_code == 0
    assert "must begin rtsp://" in result.output and "no valid host" in result.output
    assert load_config(path).cameras["camera"].source == footage


def test_a_failing_answer_can_be_kept(setup, path, tmp_path):
    assert setup(answers=[tmp_path / "later.mp4", "", "n", "", "n"]).exit_code == 0
    assert load_config(path).cameras["camera"].source == str(tmp_path / "later.mp4")


def test_relative_paths_mean_the_folder_that_setup_ran_in(setup, path, footage, monkeypatch):
    monkeypatch.chdir(path.parents[1])
    setup("--source=footage", "--mqtt=broker:1884", "--mqtt-password-file=secret", "--no-test")

    config = load_config(path)
    assert config.cameras["camera"].source == footage
    assert config.mqtt.url == "mqtt://broker:1884"
    assert config.mqtt.password_file == str(path.parents[1] / "secret")


@pytest.mark.parametrize(("cameras", "status"), [(0, 2), (1, 0), (2, 2)])
def test_without_questions_it_takes_only_a_lone_camera(setup, path, attached, cameras, status):
    attached += [FoundCamera(f"picamera:{number}", "imx219") for number in range(cameras)]

    assert setup("--yes", "--no-test").exit_code == status
    assert path.exists() == (status == 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--source=0"], "the input ended"),
        (["--source=rtsp://me:hunter2/x@camera", "-y"], "percent-encode"),
        (["--source=0", "--mqtt=mqtt://me:hunter2#x@broker"], "percent-encode"),
        (["--source=0", "--mqtt=none", "--mqtt-password=hunter2"], "need --mqtt URL"),
        (["--source=0", "--mqtt=broker", "--mqtt-ca-file=ca.crt"], "use mqtts://"),
        (["--source=0", "-y", "--name", os.fsdecode(b"caf\xe9")], "not UTF-8"),
    ],
)
def test_wrong_flags_name_the_cause_and_no_password(setup, path, flags, cause):
    result = setup("--no-test", *flags)

    assert result.exit_code == 2
    assert cause in result.output and "hunter2" not in result.output
    assert not path.exists()
