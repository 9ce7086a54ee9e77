"""What the board says about itself."""

import hashlib
import os
import platform
import subprocess
from pathlib import Path
from typing import NamedTuple

from edge.config.build import Misfit, check_topic_key
from edge.config.model import Config
from edge.errors import ConfigError

SYSFS = Path("/sys")

_PERMANENT_ADDRESS = "0"  # the kernel's NET_ADDR_PERM
_CPUFREQ = "devices/system/cpu/cpu0/cpufreq"
# A Pi's firmware sets these while the supply is weak, or the clock is capped, throttled or hot.
_THROTTLED_NOW = 0b1111


class Vitals(NamedTuple):
    """Each is None where the board does not tell."""

    temperature_c: float | None
    throttled: bool | None
    clock_mhz: int | None
    governor: str | None


def device_id(config: Config) -> str:
    """A name that differs between boards flashed from one image."""
    if chosen := os.environ.get("EDGE_MOTION_DEVICE_ID"):
        try:
            check_topic_key(chosen, ("EDGE_MOTION_DEVICE_ID",))
        except Misfit as misfit:
            raise ConfigError(str(misfit)) from None
        return chosen
    if config.device_id is not None:
        return config.device_id
    serial = (_read("firmware/devicetree/base/serial-number") or "").lower().lstrip("0")
    if serial.isascii() and serial.isalnum():
        return serial
    if address := _permanent_address():
        return address.replace(":", "")
    # A container or virtual machine has neither, but it does have a name of its own.
    return hashlib.sha256(platform.node().encode()).hexdigest()[:12]


def default_state_dir() -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd.split(":")[0])
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "edge-motion")


def board() -> str:
    return _read("firmware/devicetree/base/model") or platform.machine()


def vitals() -> Vitals:
    millidegrees = _read("class/thermal/thermal_zone0/temp")
    kilohertz = _read(f"{_CPUFREQ}/scaling_cur_freq")
    flags = _read("devices/platform/soc/soc:firmware/get_throttled")
    return Vitals(
        temperature_c=round(int(millidegrees) / 1000, 1) if millidegrees else None,
        throttled=bool(int(flags, 16) & _THROTTLED_NOW) if flags else _cooling_by_clock(),
        clock_mhz=int(kilohertz) // 1000 if kilohertz else None,
        governor=_read(f"{_CPUFREQ}/scaling_governor"),
    )


def jetson_power_mode() -> str | None:
    try:
        answer = subprocess.run(["nvpmodel", "-q"], capture_output=True, text=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return None
    modes = (line for line in answer.stdout.splitlines() if line.startswith("NV Power Mode:"))
    return next((line.partition(":")[2].strip() for line in modes), None)


def _cooling_by_clock() -> bool | None:
    """Whether the kernel is slowing the CPU to cool it, as it does on a Jetson."""
    states = [
        _read(cooler / "cur_state")
        for cooler in SYSFS.glob("class/thermal/cooling_device*")
        if "cpufreq" in (_read(cooler / "type") or "")
    ]
    return any(state not in ("0", None) for state in states) if states else None


def _permanent_address() -> str | None:
    for interface in sorted(SYSFS.glob("class/net/*")):
        real = (interface / "device").exists()
        if real and _read(interface / "addr_assign_type") == _PERMANENT_ADDRESS:
            return _read(interface / "address")
    return None


def _read(path: str | Path) -> str | None:
    try:
        return (SYSFS / path).read_bytes().decode(errors="replace").strip("\0\n ")
    except OSError:
        return None
