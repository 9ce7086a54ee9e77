"""Passwords, TLS and ACLs, against Mosquitto."""

import subprocess
from urllib.parse import quote

import pytest

from edge.errors import ConfigError
from edge.outputs.mqtt import session
from edge.outputs.mqtt.client import BrokerError, connect, make_client
from tests.support.daemon import Daemon
from tests.support.deliveries import Sender, keys, make_config
from tests.support.mosquitto import Mosquitto, issue_certificate, wait_until

PASSWORD = "p@ss#%/: wörd"
PROTOCOLS = pytest.mark.parametrize("protocol", ["5", "3.1.1"])


def failure(url, timeout_s=20, **keys):
    settings = make_config(url, **keys).mqtt
    with pytest.raises(BrokerError) as caught:
        connect(make_client(settings, "probe"), settings, timeout_s)
    assert str(caught.value).isprintable()
    return str(caught.value)


def assert_delivers(broker, folder, url=None, **settings):
    heard = broker.subscribe()
    with Sender(make_config(url or broker.url, **settings), folder) as sender:
        made = sender.send_visits(1)
        assert keys(heard.wait_for_events(2)) == keys(made)


@PROTOCOLS
def test_any_password_works_from_a_key_a_file_or_the_url(tmp_path, protocol):
    (tmp_path / "secret").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    with Mosquitto(tmp_path, users={"pi": PASSWORD}) as broker:
        login = {"username": "pi", "protocol": protocol}
        assert_delivers(broker, tmp_path, password=PASSWORD, **login)
        assert_delivers(broker, tmp_path, password_file=str(tmp_path / "secret"), **login)
        url = broker.url.replace("//", f"//pi:{quote(PASSWORD, safe='')}@")
        assert_delivers(broker, tmp_path, url, protocol=protocol)
        assert "check mqtt.username and the password" in failure(broker.url, password="no", **login)


def test_the_daemon_says_one_line_about_a_wrong_password(tmp_path, doorway):
    with Mosquitto(tmp_path, users={"pi": "right"}) as broker:
        url = broker.url.replace("//", "//pi:hunter2@")
        with Daemon(tmp_path, "--source", doorway, "--mqtt", url) as daemon:
            wait_until(lambda: broker.log().count("not authorised") >= 2, "a second try")
            assert daemon.stop() == 0
    assert daemon.log.count("it refused the login; check mqtt.username and the password") == 1
    assert "hunter2" not in daemon.log
    assert "Traceback" not in daemon.log


def test_tls_verifies_the_authority_and_the_name(tmp_path):
    stranger, _ = issue_certificate(tmp_path, "stranger")
    with Mosquitto(tmp_path, tls=True) as broker:
        assert_delivers(broker, tmp_path, ca_file=broker.ca_file)
        assert "set mqtt.ca_file" in failure(broker.url)
        assert "set mqtt.ca_file" in failure(broker.url, ca_file=stranger)
        misnamed = broker.url.replace("127.0.0.1", "localhost")
        assert "use the host name" in failure(misnamed, ca_file=broker.ca_file)
        assert "use mqtts://" in failure(f"mqtt://127.0.0.1:{broker.port}")
        assert "check that this port uses TLS" in failure(f"mqtts://127.0.0.1:{broker.open_port}")


def test_client_certificates(tmp_path):
    with Mosquitto(tmp_path, client_certificates=True) as broker:
        trust = {"ca_file": broker.ca_file}
        assert_delivers(
            broker, tmp_path, cert_file=broker.cert_file, key_file=broker.key_file, **trust
        )
        assert "client certificate" in failure(broker.url, **trust)
        locked = str(tmp_path / "locked.key")
        lock = ["openssl", "pkey", "-aes128", "-passout", "pass:1234", "-in", broker.key_file]
        subprocess.run([*lock, "-out", locked], check=True)
        settings = make_config(broker.url, cert_file=broker.cert_file, key_file=locked).mqtt
        with pytest.raises(ConfigError, match="passphrase"):
            make_client(settings, "probe")


def test_a_silent_broker_is_given_up_on(broker):
    broker.freeze()
    assert "does not answer" in failure(broker.url, timeout_s=0.3)


def test_a_refused_event_stays_and_holds_up_no_other_camera(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(session, "_REFUSED_RETRY_S", 0.2)
    acl = "topic readwrite #\ntopic deny edge-motion/dev/porch/#\n"
    with Mosquitto(tmp_path, acl=acl) as broker:
        heard = broker.subscribe()
        with Sender(make_config(broker.url), tmp_path) as sender:
            refused, accepted = sender.send_visits(2), sender.send_visits(30, "yard")
            assert keys(heard.wait_for_events(60)) == keys(accepted)
            assert "write edge-motion/dev/# in its ACL" in sender.broker["error"]
            wait_until(lambda: sender.outbox["waiting"] == 4)
            broker.set_acl("topic readwrite #\n")
            assert keys(heard.wait_for_events(64)[60:]) == keys(refused)
            heard.wait_for("edge-motion/dev/porch/motion", "OFF")
            assert caplog.text.count("in its ACL") == 1
            wait_until(lambda: sender.broker["error"] is None)
