import json
import threading

import pytest

from edge.errors import ConfigError
from edge.outputs.delivery import Delivery
from edge.outputs.state.journal import FILE_NAME, read_events
from tests.support.deliveries import Sender, keys, make_config
from tests.support.mosquitto import free_port, wait_until

PASSWORD = "p@ss#%/: wörd"


def test_events_are_numbered_printed_and_journalled(tmp_path, capfd):
    made = []
    threads = set(threading.enumerate())
    for _ in range(2):
        with Sender(make_config(), tmp_path) as sender:
            made += sender.send_visits(2)
            assert sender.broker is None
    printed = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert keys(printed) == keys(made)
    assert [message["seq"] for message in printed] == list(range(1, 9))
    assert [delivered for _, delivered in read_events(tmp_path / FILE_NAME)] == [True] * 4
    assert set(threading.enumerate()) <= threads


def test_events_that_wait_for_a_broker_are_not_used_up_by_a_run_without_one(tmp_path, capfd):
    with Sender(make_config(f"mqtt://127.0.0.1:{free_port()}"), tmp_path) as sender:
        sender.send_visits(1)
    with Sender(make_config(), tmp_path) as sender:
        made = sender.send_visits(1)
    assert keys(map(json.loads, capfd.readouterr().out.splitlines())) == keys(made)
    assert [delivered for _, delivered in read_events(tmp_path / FILE_NAME)] == [False, True]


def test_a_refused_connection_is_one_line_with_no_password(tmp_path, caplog):
    address = f"127.0.0.1:{free_port()}"
    with Sender(make_config(f"mqtt://pi:hunter2@{address}"), tmp_path) as sender:
        error = wait_until(lambda: sender.broker["error"])
        assert "hunter2" not in str(sender.health())
    assert error == (
        f"cannot connect to the broker mqtt://{address}: connection refused; "
        "check that it runs and listens on this address and port"
    )
    assert set(caplog.messages) == {error}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ca_file": "/nowhere.pem"}, "cannot read mqtt.ca_file /nowhere.pem: No such file"),
        ({"ca_file": __file__}, "must be PEM"),
        ({"cert_file": __file__, "key_file": "/nowhere.key"}, "with key_file /nowhere.key"),
        ({"password": PASSWORD}, "no username"),
        ({"username": "pi", "password": PASSWORD * 10_000}, "too long"),
    ],
)
def test_unusable_logins_and_files_are_config_errors(settings, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        Delivery.check(make_config("mqtts://127.0.0.1", **settings))
    assert PASSWORD not in str(caught.value)
