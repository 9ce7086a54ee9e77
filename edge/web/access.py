"""Who may use the page."""

import hmac
import socket
import threading
import time
from ipaddress import ip_address

import bottle

from edge.config.addresses import host_and_port
from edge.config.model import Web
from edge.config.secrets import read_password
from edge.errors import ConfigError

MAX_GUESSES = 10  # wrong passwords from one address, until it has been silent for _LOCK_OUT_S
_LOCK_OUT_S = 60
_REMEMBERED_ADDRESSES = 256


class Gate:
    """Refuses requests that another site made, or that lack the password."""

    def __init__(self, settings: Web, address: str) -> None:
        """`address` is the IP address that `settings.listen` resolved to."""
        self._password = read_password(settings)
        self._loopback = ip_address(address).is_loopback
        if not self._password and (settings.hosts or not self._loopback):
            raise ConfigError(
                f"other machines could reach the page on {settings.listen}, so it needs a "
                "password; set password or password_file under [web], or use 127.0.0.1 alone"
            )
        names = ["localhost", host_and_port(f"//{settings.listen}")[0], *settings.hosts]
        if not self._loopback:
            names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.lower() for name in names}
        self._guesses: dict[str, tuple[int, float]] = {}
        self._lock = threading.Lock()

    def check(self) -> None:
        """Raise the refusal, if the current request earns one."""
        headers = bottle.request.environ
        host = headers.get("HTTP_HOST", "").lower()
        if not self._is_ours(host):
            raise bottle.HTTPError(
                403, "The page does not go by that name. Use its address, or list it in web.hosts."
            )
        # A proxy in front may speak HTTPS.
        ours = (f"http://{host}", f"https://{host}")
        if headers.get("HTTP_ORIGIN", ours[0]).lower() not in ours:
            raise bottle.HTTPError(403, "Requests from other sites are refused.")
        if self._password:
            self._check_password(self._password, headers)

    def _is_ours(self, host: str) -> bool:
        """A name that somebody else controls could be pointed at us: DNS rebinding."""
        try:
            name = host_and_port(f"//{host}")[0]
            if set(host) & set("@/?#"):
                return False
            if name in self._names:
                return True
            return ip_address(name).is_loopback or (not self._loopback and _is_local(name))
        except ValueError:
            return False

    def _check_password(self, password: str, headers: dict[str, str]) -> None:
        login = bottle.parse_auth(headers.get("HTTP_AUTHORIZATION", ""))
        client, now = headers["REMOTE_ADDR"], time.monotonic()
        with self._lock:
            count, last = self._guesses.get(client, (0, now))
            if now - last > _LOCK_OUT_S:
                count = 0
            if count >= MAX_GUESSES:
                raise bottle.HTTPError(429, "Too many wrong passwords. Try again in a minute.")
            if login and hmac.compare_digest(login[1].encode(), password.encode()):
                return
            if login:
                self._guesses.pop(client, None)
                self._guesses[client] = (count + 1, now)
                if len(self._guesses) > _REMEMBERED_ADDRESSES:
                    del self._guesses[next(iter(self._guesses))]
        challenge = {"WWW-Authenticate": 'Basic realm="edge-motion", charset="UTF-8"'}
        raise bottle.HTTPError(401, "Give the page's password, with any user name.", **challenge)


def _is_local(address: str) -> bool:
    """Only this machine's own addresses can be bound. They change, so the kernel is asked."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
            probe.bind((address, 0))
    except OSError:
        return False
    return True
