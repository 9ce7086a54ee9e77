"""Recent events, and their pictures and clips."""

import os
from typing import Any

import bottle

from edge.web.backend import Backend

_SHOWN = 20
_SEARCHED = 200  # other cameras' events lie between
_TYPES = {"start": "image/jpeg", "best": "image/jpeg", "clip": "video/mp4"}


def recent_events(backend: Backend, camera: str) -> list[dict[str, Any]]:
    """Newest first. `time` is the last motion if the event has a duration, else the first."""
    ours = [message for message in backend.recent_events(_SEARCHED) if message.camera == camera]
    return [
        {
            "id": message.id,
            "time": message.time,
            "duration_s": None if message.end_s is None else message.end_s - message.start_s,
            "zones": message.zones,
            "media": sorted(backend.media.find(camera, message.id)),
        }
        for message in ours[:_SHOWN]
    ]


def send_media(backend: Backend, camera: str, event_id: str, kind: str) -> bottle.HTTPResponse:
    """No part of the request becomes a path: it only picks one that the store offers."""
    gone = bottle.HTTPError(404, "There is no such picture or clip.")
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
