"""Logging that cannot wear out an SD card."""

import logging
import time

# As `extra`, it marks the answer to something that the user did. Those are always logged.
ASKED_FOR = {"asked_for": True}

_REPEAT_S = 60
_REMEMBERED = 512


class OncePerMinute(logging.Filter):
    """Drops a line that was logged in the last minute: a fault, or the recovery that follows it."""

    def __init__(self) -> None:
        super().__init__()
        self._logged: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "asked_for", False):
            return True
        text, now = record.getMessage(), time.monotonic()
        if now - self._logged.get(text, -_REPEAT_S) < _REPEAT_S:
            return False
        if len(self._logged) >= _REMEMBERED:
            self._logged.clear()
        self._logged[text] = now
        return True


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(OncePerMinute())
    logging.basicConfig(format="edge-motion: %(message)s", handlers=[handler])
    logging.getLogger("edge").setLevel(logging.INFO)
