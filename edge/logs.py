"""Logging that cannot wear out an SD card."""

import logging
import time

_REPEAT_S = 60
_REMEMBERED = 512


class OncePerMinute(logging.Filter):
    """Drops a warning or error whose text was logged in the last minute."""

    def __init__(self) -> None:
        super().__init__()
        self._logged: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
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
