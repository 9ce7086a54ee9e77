"""`setup` and `doctor` against a real Mosquitto."""

import os
import pty
import select
import subprocess

import pytest

from edge.checkup import broker as broker_check
from edge.config.load import load_config
from edge.config.model import Mqtt
from edge.scenes import make_scene, write_clip
from tests.support.daemon import DEVICE, EDGE_MOTION, Daemon, edge_motion
from tests.support.mosquitto import Mosquitto, free_port

PASSWORD = "p@ss/w:rd#% \"é\\ '"
BASE = f"edge-motion/{DEVICE}"


@pytest.fixture(autouse=True)
def device(monkeypatch, tmp_path):
    monkeypatch.setenv("EDGE_MOTION_DEVICE_ID", DEVICE)
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "busy.mp4"
    write_clip(make_scene("busy", size=(160, 120), fps=5), path)
    return path


def test_what_setup_writes_runs_and_doctor_does_not_disturb_it(tmp_path, clip):
    config = tmp_path / "config.toml"
    with Mosquitto(tmp_path, users={"pi": PASSWORD}, client_certificates=True) as broker:
        heard = broker.subscribe()
        made = edge_motion(
            *("setup", "--config", config, "--source", clip, "--name", 'Tom\'s "porch" #1'),
            *("--mqtt", broker.url, "--mqtt-username", "pi", "--mqtt-password", PASSWORD),
            *("--mqtt-ca-file", broker.ca_file, "--mqtt-cert-file", broker.cert_file),
            *("--mqtt-key-file", broker.key_file),
        )
        assert made.returncode == 0, made.stdout + made.stderr
        assert broker.retained() == {}

        with Daemon(tmp_path, "--config", config) as daemon:
            heard.wait_for(f"{BASE}/tom_s_porch_1/available", "online")
            heard.wait_for(f"{BASE}/status", "online")
            examined = edge_motion("doctor", "--config", config)
            report = broker_check.check_broker(load_config(config).mqtt, DEVICE)
            heard.sync()
            assert "offline" not in heard.texts(f"{BASE}/status")
            assert "ignored" not in daemon.log

    assert report.available == {"tom_s_porch_1": True}
    assert examined.returncode == 0
    assert "ok      broker" in examined.stdout
    assert "renew the broker's certificate" in examined.stdout  # the tests' ones last two days
    assert "p@ss" not in made.stdout + made.stderr + examined.stdout + examined.stderr


def test_on_a_terminal_a_wrong_password_is_asked_again_and_never_shown(tmp_path, clip):
    config = tmp_path / "config.toml"
    with Mosquitto(tmp_path, users={"pi": PASSWORD}) as broker:
        login = [("none: ", broker.url), ("if any: ", "pi")]
        dialogue = [("path: ", clip), ("door: ", "Porch"), *login, ("password: ", "p@ss-typo")]
        dialogue += [("[Y/n]: ", ""), *login, ("password: ", PASSWORD)]
        dialogue += [("[y/N]: ", ""), ("[y/N]: ", "y")]
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [*EDGE_MOTION, "setup", "--config", config]
        process = subprocess.Popen(command, start_new_session=True, **streams)
        screen = b""
        try:
            for prompt, answer in dialogue:
                answered = len(screen)
                while not screen[answered:].endswith(prompt.encode()):
                    assert select.select([ours], [], [], 60)[0], screen.decode()
                    screen += os.read(ours, 4096)
                os.write(ours, f"{answer}\n".encode())
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)

    assert b"refused the login" in screen and b"p@ss" not in screen
    written = load_config(config)
    assert written.mqtt.password == PASSWORD
    assert written.cameras["porch"].publish_snapshots


def test_setup_writes_nothing_while_the_broker_is_down(tmp_path, clip):
    config = tmp_path / "config.toml"
    url = f"127.0.0.1:{free_port()}"
    result = edge_motion("setup", "--config", config, "--source", clip, "--mqtt", url)

    assert result.returncode == 1 and "connection refused" in result.stdout
    assert not config.exists()


@pytest.mark.parametrize(
    ("rules", "protocol", "verdicts", "remedy"),
    [
        ([f"readwrite {BASE}/#", "write homeassistant/device/#"], "5", ["ok"], "passed"),
        ([f"write {BASE}/#", f"read {BASE}/+/+/set", "homeassistant/#"], "5", ["ok"], "passed"),
        ([f"readwrite {BASE}/#"], "5", ["ok", "warning"], "write homeassistant/#"),
        (["write #"], "5", ["warning"], f"read {BASE}/#"),
        (["read #"], "5", ["FAILED"], f"write {BASE}/#"),
        (["read #"], "3.1.1", ["FAILED"], f"read and write {BASE}/#"),
    ],
)
def test_each_gap_in_the_acl_is_found(tmp_path, rules, protocol, verdicts, remedy):
    acl = "".join(f"topic {rule}\n" for rule in rules)
    with Mosquitto(tmp_path, acl=acl) as broker:
        report = broker_check.check_broker(Mqtt(url=broker.url, protocol=protocol), DEVICE)

    findings = [finding for finding in report.findings if finding.subject != "TLS"]
    assert [finding.verdict for finding in findings] == verdicts
    assert remedy in findings[-1].text


def test_an_unknown_authority_is_refused_with_its_remedy(tmp_path):
    with Mosquitto(tmp_path, tls=True) as broker:
        (finding,) = broker_check.check_broker(Mqtt(url=broker.url), DEVICE).findings

    assert finding.failed and "ca_file" in finding.text
