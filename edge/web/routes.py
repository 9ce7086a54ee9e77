"""What each address answers. docs/page.md lists them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import bottle
import msgspec

from edge.errors import EdgeMotionError
from edge.web.access import Gate
from edge.web.backend import Backend
from edge.web.draft import Draft
from edge.web.history import recent_events, send_media
from edge.web.live import LiveView

_STATIC = Path(__file__).with_name("static")
_STATIC_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_ALWAYS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def make_app(backend: Backend, gate: Gate) -> Callable[..., Iterable[bytes]]:
    routes = _Routes(backend)
    app = bottle.Bottle()
    app.add_hook("before_request", gate.check)
    app.install(_explaining)
    app.default_error_handler = _error_text
    app.get(["/", "/static/<name>"], callback=routes.static)
    app.get("/api/status", callback=routes.status)
    app.get("/api/cameras/<camera>/live", callback=routes.live)
    app.get("/api/cameras/<camera>/events", callback=routes.events)
    app.get("/api/cameras/<camera>/events/<event_id>/<kind>", callback=routes.media)
    app.patch("/api/cameras/<camera>", callback=routes.change)
    app.post("/api/save", callback=routes.save)
    app.post("/api/discard", callback=routes.discard)

    def with_headers(environ: Any, start_response: Callable[..., Any]) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
            return start_response(status, [*headers, *_ALWAYS.items()], *exc_info)

        body: Iterable[bytes] = app(environ, start)
        return body

    return with_headers


class _Routes:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._draft = Draft(backend)
        self._live = LiveView(backend)
        self._files = {file.name: file for file in _STATIC.iterdir()}

    def static(self, name: str = "index.html") -> bottle.HTTPResponse:
        file = self._files.get(name)
        if file is None or file.suffix not in _STATIC_TYPES:
            raise bottle.HTTPError(404, "There is no such file.")
        return bottle.HTTPResponse(file.read_bytes(), Content_Type=_STATIC_TYPES[file.suffix])

    def status(self, warning: str | None = None) -> bottle.HTTPResponse:
        status = self._draft.describe() | {"health": self._backend.health(), "warning": warning}
        return _json(msgspec.json.encode(status))

    def live(self, camera: str) -> bottle.HTTPResponse:
        after_s = bottle.request.query.get("after", type=float)
        body = self._live.describe(self._known(camera), after_s)
        return bottle.HTTPResponse(status=204) if body is None else _json(body)

    def events(self, camera: str) -> bottle.HTTPResponse:
        return _json(msgspec.json.encode(recent_events(self._backend, self._known(camera))))

    def media(self, camera: str, event_id: str, kind: str) -> bottle.HTTPResponse:
        return send_media(self._backend, self._known(camera), event_id, kind)

    def change(self, camera: str) -> bottle.HTTPResponse:
        self._draft.change(self._known(camera), _json_body())
        return self.status()

    def save(self) -> bottle.HTTPResponse:
        _json_body()
        return self.status(warning=self._draft.save())

    def discard(self) -> bottle.HTTPResponse:
        _json_body()
        self._draft.discard()
        return self.status()

    def _known(self, camera: str) -> str:
        if camera not in self._backend.config.cameras:
            raise bottle.HTTPError(404, "There is no such camera.")
        return camera


def _json(body: bytes) -> bottle.HTTPResponse:
    return bottle.HTTPResponse(body, Content_Type="application/json")


def _json_body() -> dict[str, Any]:
    """No form on another site can send this type, even from a browser that omits Origin."""
    if bottle.request.content_type.partition(";")[0] != "application/json":
        raise bottle.HTTPError(415, "Send application/json.")
    # waitress has bounded the body. bottle's own reader would copy a long one to disk.
    body = bottle.request.environ["wsgi.input"].read()
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise bottle.HTTPError(400, "Send one JSON object.") from None


def _explaining(route: Callable[..., Any]) -> Callable[..., Any]:
    def explained(**parts: str) -> Any:
        try:
            return route(**parts)
        except EdgeMotionError as error:
            raise bottle.HTTPError(400, str(error)) from None

    return explained


def _error_text(error: bottle.HTTPError) -> str:
    bottle.response.content_type = "text/plain; charset=utf-8"
    return str(error.body)
