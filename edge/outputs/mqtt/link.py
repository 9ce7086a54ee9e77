"""The thread that keeps a session with the broker for as long as the daemon runs."""

import logging
import random
import select
import socket
import threading
import time
from contextlib import closing, suppress
from typing import Any

from edge.config.addresses import shown
from edge.config.model import Config, Mqtt
from edge.errors import EdgeMotionError
from edge.outputs.mqtt.session import Session, Shared

log = logging.getLogger(__name__)

# Each wait is drawn from the upper two thirds of its step, so a fleet does not return all at once.
_BACK_OFF_S = (1.5, 3.0, 6.0)
# A broker that has just restarted has no subscribers, yet would accept events and drop them.
_SUBSCRIBERS_RETURN_S = 2.0
_STEADY_S = 10.0
_GOODBYE_S = 0.1  # if that is too short, the will says the same
_IDLE_POLL_S = 1.0
_BUSY_POLL_S = 0.05


class Link:
    def __init__(self, config: Config, shared: Shared) -> None:
        self._config = config
        self._shared = shared
        self._session: Session | None = None
        self._error: str | None = None
        self._deadline: float | None = None
        self._waker, self._woken = socket.socketpair()
        self._waker.setblocking(False)
        self._woken.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        shared.outbox.listen(self.wake)

    def start(self) -> None:
        self._thread.start()

    def configure(self, config: Config) -> None:
        self._config = config
        self.wake()

    def wake(self) -> None:
        with suppress(OSError):  # already awake, or closed
            self._waker.send(b"!")

    def close(self, timeout_s: float) -> None:
        """Send what is left, then `offline`."""
        self._deadline = time.monotonic() + timeout_s
        self.wake()
        if self._thread.is_alive():
            self._thread.join(timeout_s)
        if not self._thread.is_alive():
            self._waker.close()
            self._woken.close()

    def health(self) -> dict[str, Any] | None:
        settings, session = self._config.mqtt, self._session
        if settings is None:
            return None
        return {
            "address": shown(settings.url),
            "connected": session is not None,
            "error": self._error if session is None else session.refusal,
        }

    def _run(self) -> None:
        failures = 0
        while True:
            settings, last_try = self._config.mqtt, self._deadline is not None
            if settings is not None:
                began = time.monotonic()
                was_connected = self._attend(settings, returning=failures > 0)
                steady = was_connected and time.monotonic() - began > _STEADY_S
                failures = 1 if steady else failures + 1
            if last_try or (self._deadline is not None and not self._worth_a_last_try()):
                return
            if settings is None or settings == self._config.mqtt:
                self._back_off(settings, failures)
            if settings != self._config.mqtt:
                failures, self._error = 0, None
            if self._deadline is not None and not self._worth_a_last_try():
                return

    def _worth_a_last_try(self) -> bool:
        in_time = self._deadline is not None and time.monotonic() < self._deadline - _GOODBYE_S
        return in_time and self._error is not None and self._shared.outbox.pending(printed=False)

    def _back_off(self, settings: Mqtt | None, failures: int) -> None:
        step_s = _BACK_OFF_S[min(failures, len(_BACK_OFF_S)) - 1]
        until = time.monotonic() + random.uniform(step_s / 3, step_s)
        woken = select.poll()
        woken.register(self._woken, select.POLLIN)
        while settings == self._config.mqtt and self._deadline is None:
            left_s = until - time.monotonic()
            if settings is not None and left_s <= 0:
                return
            woken.poll(None if settings is None else left_s * 1000)
            self._reset_wake()

    def _reset_wake(self) -> None:
        with suppress(BlockingIOError):
            self._woken.recv(4096)

    def _attend(self, settings: Mqtt, *, returning: bool) -> bool:
        """Connect, and serve until the session ends. False if there was none."""
        try:
            session = Session(settings, self._shared)
        except EdgeMotionError as error:
            self._complain(str(error))
            return False
        began = time.monotonic()
        if self._error != _dropped_at_once(settings):
            log.info("connected to the broker %s", shown(settings.url))
        self._session, self._error = session, None
        try:
            with closing(session):
                events_from = began + _SUBSCRIBERS_RETURN_S * returning
                if not self._serve(session, settings, events_from):
                    steady = time.monotonic() - began > _STEADY_S or not returning
                    self._complain(_lost(settings) if steady else _dropped_at_once(settings))
        except Exception:  # whatever the broker sent, the next session must still happen
            self._error = _lost(settings)
            log.exception("%s", self._error)
        finally:
            self._session = None
        return True

    def _serve(self, session: Session, settings: Mqtt, events_from: float) -> bool:
        """True if we ended the session, False if it was lost."""
        while True:
            self._reset_wake()
            config, deadline, now = self._config, self._deadline, time.monotonic()
            if config.mqtt != settings:
                session.say_goodbye(now + _GOODBYE_S)
                return True
            session.send(config.cameras, events=now >= events_from or deadline is not None)
            if deadline is not None and (session.flushed or now > deadline - _GOODBYE_S):
                session.say_goodbye(deadline)
                return True
            busy = deadline is not None or self._shared.outbox.pending(printed=False)
            wait_s = _BUSY_POLL_S if busy else min(_IDLE_POLL_S, settings.keepalive_s / 4)
            if not session.receive(wait_s, self._woken):
                return False

    def _complain(self, text: str) -> None:
        self._error = text
        log.warning("%s", text)


def _lost(settings: Mqtt) -> str:
    return f"lost the broker {shown(settings.url)}; events are kept until it is back"


def _dropped_at_once(settings: Mqtt) -> str:
    return (
        f"the broker {shown(settings.url)} keeps dropping the connection; "
        "if another edge-motion has the same device_id, give each its own"
    )
