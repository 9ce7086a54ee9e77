"""The clock, the disk, file permissions, heat and power."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from edge import device
from edge.checkup.finding import Finding
from edge.config.model import Camera, Config, Mqtt, Web
from edge.config.save import why_not_writable
from edge.config.secrets import read_login, read_password
from edge.errors import ConfigError
from edge.outputs.message import clock_synced

# A Pi begins to slow down at 80 °C.
_HOT_C = 75
_LOW_DISK_MB = 100


def check_clock() -> Finding:
    now = time.strftime("%Y-%m-%d %H:%M %Z")
    if clock_synced():
        return Finding("ok", "clock", f"{now}, synchronised")
    return Finding(
        "warning",
        "clock",
        f"{now}, not synchronised, so event times may be wrong and TLS may fail; "
        "check the network, and run: sudo timedatectl set-ntp true",
    )


def check_disk(subject: str, folder: Path) -> Finding:
    """Write a real file, where the folder is or where the daemon would make it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))  # noqa: PTH110 (Path's raises)
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as file:
            file.write(b"\0")
            os.fsync(file.fileno())
    except OSError as error:
        remedy = "free some space, or check the disk and how it is mounted"
        if isinstance(error, PermissionError | NotADirectoryError):
            remedy = "make it a folder that belongs to the user who runs the daemon"
        return Finding("FAILED", subject, f"cannot write in {folder}: {error.strerror}; {remedy}")
    free_mb = shutil.disk_usage(existing).free // 10**6
    if free_mb < _LOW_DISK_MB:
        return Finding("warning", subject, f"{folder} has only {free_mb} MB free; free some space")
    return Finding("ok", subject, f"{folder} is writable, with {free_mb:,} MB free")


def check_permissions(path: Path, config: Config) -> Iterator[Finding]:
    findings = []
    for table in filter(None, (config.mqtt, config.web, *config.cameras.values())):
        try:
            holder = Path(table.password_file or path) if _password(table) else None
        except ConfigError as error:
            remedy = "check the path and its owner (a systemd credential needs a running service)"
            findings.append(Finding("FAILED", "permissions", f"{error}; {remedy}"))
            continue
        if holder and _readable_by_all(holder):
            text = f"every user can read the password in {holder}; run: chmod o-r {holder}"
            findings.append(Finding("warning", "permissions", text))
    if config.web and (reason := why_not_writable(path)):
        findings.append(Finding("warning", "permissions", f"the page cannot save: {reason}"))
    yield from dict.fromkeys(findings) or [Finding("ok", "permissions", "no password is exposed")]


def check_throttling() -> Finding:
    vitals = device.vitals()
    if vitals.temperature_c is None and vitals.throttled is None:
        return Finding("note", "throttling", "this machine does not tell")
    hot = (vitals.temperature_c or 0) >= _HOT_C
    heat = "" if vitals.temperature_c is None else f" at {vitals.temperature_c:.0f} °C"
    if vitals.throttled:
        remedy = "add a heat sink or a fan" if hot else "check the power supply and its cable"
        return Finding("warning", "throttling", f"the CPU is being slowed{heat}; {remedy}")
    if hot:
        return Finding("warning", "throttling", f"the CPU is hot{heat}; add a heat sink or a fan")
    return Finding("ok", "throttling", f"none seen{heat}")


def _password(table: Camera | Mqtt | Web) -> str | None:
    return read_password(table) if isinstance(table, Web) else read_login(table)[1]


def _readable_by_all(path: Path) -> bool:
    path = path.resolve()
    reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return reachable and bool(path.stat().st_mode & stat.S_IROTH)
