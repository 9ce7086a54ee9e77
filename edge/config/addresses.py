"""What a source or broker address means, and how much of it may be shown."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

SourceKind = Literal["picamera", "jetson", "usb", "stream", "folder", "file"]

_STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")


def source_kind(source: str) -> SourceKind:
    if "://" in source:
        if source.partition("://")[0].lower() not in _STREAM_SCHEMES:
            raise ValueError("a source URL must begin rtsp://, rtsps://, http:// or https://")
        host_and_port(source)
        return "stream"
    if re.fullmatch(r"picamera(:[0-9]+)?", source.lower()):
        return "picamera"
    if re.fullmatch(r"jetson(:[0-9]+)?", source.lower()):
        return "jetson"
    if re.fullmatch(r"[0-9]+|/dev/(?!shm/).*", source):
        return "usb"
    return "folder" if Path(source).is_dir() else "file"


def host_and_port(url: str) -> tuple[str, int | None]:
    """Split a URL. The error never repeats it, since the faulty part is often a password."""
    try:
        parts = urlsplit(url)
        # A raw / ? or # in a password ends the host early, and leaves its @ further on.
        cut_short = ":" in parts.netloc and url.count("@") > parts.netloc.count("@")
        if parts.hostname and not cut_short:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError(
        "the address has no valid host and port; if it holds a password with punctuation, "
        "percent-encode that or move it to the password key"
    )


def shown(address: str) -> str:
    """An address fit for output: of a URL, only the scheme, host and port."""
    if "://" not in address:
        # It may be a mistyped URL, such as admin:secret@camera/live.
        return re.sub(r"(?s)^.*:.*@", "…@", address)
    scheme = address.partition("://")[0]
    try:
        host, port = host_and_port(address)
    except ValueError:
        return f"{scheme}://…"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port else ''}"
