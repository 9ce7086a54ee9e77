import logging

import pytest

from edge import device
from edge.config.model import Config
from edge.errors import ConfigError
from edge.logs import OncePerMinute


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setattr(device, "SYSFS", tmp_path)
    monkeypatch.delenv("EDGE_MOTION_DEVICE_ID", raising=False)

    def put(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    return put


def test_the_id_is_the_serial_else_a_permanent_address(sysfs):
    for name, kind, address in (("eth0", "1", "aa:aa"), ("wlan0", "0", "b8:27:eb:01:02:03")):
        sysfs(f"class/net/{name}/device/uevent", "")
        sysfs(f"class/net/{name}/addr_assign_type", f"{kind}\n")
        sysfs(f"class/net/{name}/address", f"{address}\n")
    sysfs("firmware/devicetree/base/serial-number", "0000000000000000\0")
    assert device.device_id(Config()) == "b827eb010203"
    sysfs("firmware/devicetree/base/serial-number", "000000003F9A27C1\0")
    assert device.device_id(Config()) == "3f9a27c1"


def test_the_id_can_be_chosen(sysfs, monkeypatch):
    assert device.device_id(Config(device_id="shed")) == "shed"
    monkeypatch.setenv("EDGE_MOTION_DEVICE_ID", "barn")
    assert device.device_id(Config(device_id="shed")) == "barn"
    monkeypatch.setenv("EDGE_MOTION_DEVICE_ID", "Barn/#")
    with pytest.raises(ConfigError, match="try barn"):
        device.device_id(Config())


@pytest.mark.parametrize(("flags", "throttled"), [("50005\n", True), ("50000\n", False)])
def test_a_pi_is_throttled_only_while_it_lasts(sysfs, flags, throttled):
    assert device.vitals() == (None, None, None, None)
    sysfs("class/thermal/thermal_zone0/temp", "61230\n")
    sysfs("devices/platform/soc/soc:firmware/get_throttled", flags)
    sysfs("devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "1500000\n")
    sysfs("devices/system/cpu/cpu0/cpufreq/scaling_governor", "ondemand\n")
    assert device.vitals() == (61.2, throttled, 1500, "ondemand")


def test_a_repeating_error_logs_once_a_minute(monkeypatch):
    once, logged = OncePerMinute(), []
    for second in range(150):
        monkeypatch.setattr("time.monotonic", lambda now=second: now)
        if once.filter(logging.makeLogRecord({"msg": "refused", "levelno": logging.ERROR})):
            logged.append(second)
    assert logged == [0, 60, 120]
