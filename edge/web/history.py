"""Recent events, and their pictures and clips."""

import os
import re
from typing import Any

import bottle

from edge.outputs.message import Message
from edge.web.backend import Backend

_SHOWN = 24
_SEARCHED = 400  # messages, since other cameras' lie between
_TYPES = {"start": "image/jpeg", "best": "image/jpeg", "clip": "video/mp4"}


def recent_events(backend: Backend, camera: str) -> list[dict[str, Any]]:
    """Newest first, with each event's `start` and `end` joined."""
    ours = [message for message in backend.recent_events(_SEARCHED) if message.camera == camera]
    events: dict[str, list[Message]] = {}
    for message in sorted(ours, key=lambda message: message.seq):
        events.setdefault(message.id, []).append(message)
    return [
        {
            "id": first.id,
            "time": first.time,
            "duration_s": None if last.end_s is None else last.end_s - last.start_s,
            "zones": last.zones,
            "area": last.area,
            "media": sorted(backend.media.find(camera, first.id)),
        }
        for first, last in [(both[0], both[-1]) for both in events.values()][::-1][:_SHOWN]
    ]


def send_media(backend: Backend, camera: str, event_id: str, kind: str) -> bottle.HTTPResponse:
    """No part of the request becomes a path: it only picks one that the store offers."""
    gone = bottle.HTTPError(404, "There is no such picture or clip.")
    if kind not in _TYPES or not re.fullmatch("[0-9a-f]{32}", event_id):
        raise gone
    try:
        path = backend.media.find(camera, event_id)[kind]
        if path.parent.is_symlink():
            raise gone
        file = os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb")
    except (KeyError, OSError):
        raise gone from None

    # bottle.static_file would pump a range through a thread, which a paused video then holds.
    # Given the file itself, waitress sends Content-Length bytes from where it stands.
    size = os.fstat(file.fileno()).st_size
    status, start, end = 200, 0, size
    headers = {"Content-Type": _TYPES[kind], "Accept-Ranges": "bytes"}
    if wanted := bottle.request.environ.get("HTTP_RANGE"):
        span = next(bottle.parse_range_header(wanted, size), None)
        if span is None:
            file.close()
            raise bottle.HTTPError(416, "No such range.", Content_Range=f"bytes */{size}")
        status, (start, end) = 206, span
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    file.seek(start)
    return bottle.HTTPResponse(file, status, headers, Content_Length=end - start)
