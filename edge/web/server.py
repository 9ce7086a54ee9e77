"""The set-up page's HTTP server.

Viewers poll, and every answer is handed to waitress whole. So a viewer that stalls holds one
answer and no thread, and with no viewer nothing runs at all.
"""

import logging
import socket
import threading
from ipaddress import ip_address
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from edge.config.addresses import host_and_port
from edge.config.limits import MAX_CONFIG_BYTES
from edge.config.model import Web
from edge.errors import EdgeMotionError
from edge.web.access import Gate
from edge.web.backend import Backend
from edge.web.routes import make_app

_SILENCE_S = 30  # a viewer that neither reads nor writes for this long is dropped
_STOP_S = 5
_NEVER_SPILL = 1 << 30  # waitress moves larger buffers to disk, where no picture may go


class Page:
    """Listens from the moment that it is made, and answers while `run` runs."""

    def __init__(self, settings: Web, backend: Backend) -> None:
        host, port = host_and_port(f"//{settings.listen}")
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, _, _, _, address = min(found)  # IPv4, for a name that has both kinds
            gate = Gate(settings, str(address[0]))
            everywhere = ip_address(address[0]).is_unspecified
            listener = socket.create_server(
                address, family=family, dualstack_ipv6=everywhere and family == socket.AF_INET6
            )
        except (OSError, UnicodeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (")[0]
            raise EdgeMotionError(
                f"the page cannot listen on {settings.listen}: {cause}; choose another address"
            ) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _SILENCE_S * 1000)
        name = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{listener.getsockname()[1]}/"

        # It warns whenever a request waits for a thread, which is normal with so few.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._sockets: dict[int, Any] = {}
        self._stopping = False
        self._closed = threading.Event()
        self._server: Any = create_server(
            make_app(backend, gate),
            map=self._sockets,
            sockets=[listener],
            threads=3,
            ident="edge-motion",
            asyncore_use_poll=True,
            channel_timeout=_SILENCE_S,
            log_socket_errors=False,
            max_request_header_size=32 * 1024,
            max_request_body_size=MAX_CONFIG_BYTES,
            inbuf_overflow=_NEVER_SPILL,
            outbuf_overflow=_NEVER_SPILL,
            # A connection keeps what it has sent until this much has gathered.
            outbuf_high_watermark=64 * 1024,
        )

    def run(self) -> None:
        """Serve until `stop`."""
        while not self._stopping:
            wasyncore.loop(_SILENCE_S, use_poll=True, map=self._sockets, count=1)
        self._server.socket.close()
        self._closed.set()
        self._server.task_dispatcher.shutdown(timeout=1)
        wasyncore.close_all(self._sockets)

    def stop(self) -> None:
        """Return once the port is free, since a reload may listen on it again."""
        if not self._stopping:
            # The loop's own thread sets the flag, so it cannot close the trigger under us.
            self._server.trigger.pull_trigger(lambda: setattr(self, "_stopping", True))
        self._closed.wait(_STOP_S)
