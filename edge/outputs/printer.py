"""Where events go when there is no broker."""

import logging
import os
import threading

from edge.outputs.state.outbox import Outbox

log = logging.getLogger(__name__)

_STDOUT = 1
_DISK_POLL_S = 0.1


class Printer:
    """Prints a JSON line for each message, on a thread of its own since a pipe can fill."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._woken = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="printer", daemon=True)
        outbox.listen(self._wake)

    def start(self) -> None:
        self._thread.start()

    def close(self, timeout_s: float) -> None:
        self._closing = True
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    def _wake(self) -> None:
        if self._outbox.pending(printed=True) or self._closing:
            self._woken.set()

    def _run(self) -> None:
        while True:
            self._woken.clear()
            closing = self._closing
            while heads := self._outbox.heads(printed=True):
                _print(heads[0].payload() + b"\n")
                self._outbox.delivered(heads[0])
            pending = self._outbox.pending(printed=True)
            if closing and not pending:
                return
            self._woken.wait(_DISK_POLL_S if pending else None)


def _print(line: bytes) -> None:
    # Not through sys.stdout: a thread that is stuck holding its lock would abort Python's exit.
    try:
        while line:
            line = line[os.write(_STDOUT, line) :]
    except OSError as error:
        log.warning("cannot print events: %s; `edge-motion events` lists them", error.strerror)
