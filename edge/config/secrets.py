"""User names and passwords, from wherever the settings keep them."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from edge.config.model import Camera, Mqtt, Protected
from edge.errors import ConfigError


def read_password(section: Protected) -> str | None:
    """The table's password. A relative `password_file` names a systemd credential if one exists."""
    if section.password_file is None:
        return section.password
    path = Path(os.environ.get("CREDENTIALS_DIRECTORY", ""), section.password_file)
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise ConfigError(f"cannot read password_file {path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"password_file {path} is not UTF-8; save it as UTF-8") from None


def read_login(section: Camera | Mqtt) -> tuple[str | None, str | None]:
    """The user name and password: from their keys, else from the URL."""
    url = urlsplit(section.url if isinstance(section, Mqtt) else section.source)
    username, password = section.username, read_password(section)
    if username is None and url.username is not None:
        username = unquote(url.username)
    if password is None and url.password is not None:
        password = unquote(url.password)
    return username, password
