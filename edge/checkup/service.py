"""The service that install.sh sets up: its places, its user and its sandbox."""

import os
import pwd
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.checkup.finding import Finding
from edge.config.model import Config
from edge.errors import ConfigError, EdgeMotionError

NAME = "edge-motion"
CONFIG = Path("/etc/edge-motion/config.toml")
STATE = Path("/var/lib/edge-motion")
CREDENTIALS = Path("/run/credentials/edge-motion.service")
_SYSTEMD = Path("/run/systemd/system")

# What each of the unit's settings hides.
_HIDDEN = {"ProtectHome": ("/home", "/root", "/run/user"), "PrivateTmp": ("/tmp", "/var/tmp")}


def default_config() -> Path:
    return CONFIG if CONFIG.parent.is_dir() else Path("config.toml")


def owns(config_path: Path) -> bool:
    """Whether this is the config of an installed service."""
    return config_path.absolute() == CONFIG and _user() is not None


@contextmanager
def acting_for(config_path: Path) -> Iterator[None]:
    """For the service's config, be the service's user: root would pass every permission check."""
    user = _user()
    if user is None or not owns(config_path) or os.getuid() == user.pw_uid:
        yield
        return
    if os.getuid() != 0:
        raise ConfigError(f"{CONFIG} belongs to the service; use sudo, or give your own --config")
    groups, group_ids, environment = os.getgroups(), os.getresgid(), dict(os.environ)
    os.environ.update(
        HOME=user.pw_dir, STATE_DIRECTORY=str(STATE), CREDENTIALS_DIRECTORY=str(CREDENTIALS)
    )
    os.initgroups(NAME, user.pw_gid)
    os.setresgid(user.pw_gid, user.pw_gid, user.pw_gid)
    os.setresuid(user.pw_uid, user.pw_uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(*group_ids)
        os.setgroups(groups)
        os.environ.clear()
        os.environ.update(environment)


def is_running() -> bool:
    return _property("ActiveState") in ("active", "reloading")


def restart() -> bool:
    """False where systemd is not running, as in an image that is being prepared."""
    if not _SYSTEMD.is_dir():
        return False
    if subprocess.run(["systemctl", "restart", NAME], capture_output=True).returncode:
        raise EdgeMotionError(f"the service does not start; see: sudo journalctl --unit {NAME}")
    return True


def check_service() -> Finding:
    if not is_running():
        remedy = f"start it with: sudo systemctl start {NAME}"
        if _property("Result") not in ("success", ""):
            remedy = f"see why with: sudo journalctl --unit {NAME}"
        return Finding("FAILED", "service", f"not running; {remedy}")
    if _property("UnitFileState") != "enabled":
        remedy = f"sudo systemctl enable {NAME}"
        return Finding("warning", "service", f"running, but will not start at boot; run: {remedy}")
    return Finding("ok", "service", f"running since {_property('ActiveEnterTimestamp')}")


def check_sandbox(config: Config) -> Iterator[Finding]:
    """Files that the service's user can reach from a shell, but not from inside the unit."""
    hidden = [top for key, tops in _HIDDEN.items() if _property(key) == "yes" for top in tops]
    for path in _files_read(config):
        if any(Path(os.path.realpath(path)).is_relative_to(top) for top in hidden):
            yield Finding(
                "FAILED", "sandbox", f"the service cannot see {path}; move it to {CONFIG.parent}"
            )
    if config.media.folder and _property("ProtectSystem") == "strict":
        folder = Path(os.path.realpath(config.media.folder))
        writable = [str(STATE), *(top.lstrip("-+") for top in _property("ReadWritePaths").split())]
        if not any(map(folder.is_relative_to, writable)):
            yield Finding(
                "FAILED",
                "sandbox",
                f"the service cannot write in {folder}; use a folder under /mnt, /media or /srv, "
                f"or add ReadWritePaths={folder} with: sudo systemctl edit {NAME}",
            )


def _files_read(config: Config) -> list[str]:
    cameras = config.cameras.values()
    paths = [table.password_file for table in (config.mqtt, config.web, *cameras) if table]
    paths += [camera.source for camera in cameras if camera.kind in ("file", "folder")]
    if config.mqtt:
        paths += [config.mqtt.ca_file, config.mqtt.cert_file, config.mqtt.key_file]
    return [path for path in paths if path]


def _property(name: str) -> str:
    if not _SYSTEMD.is_dir():
        return ""
    command = ["systemctl", "show", "--value", "--property", name, NAME]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _user() -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(NAME)
    except KeyError:
        return None
