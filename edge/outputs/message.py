"""An event as subscribers, the journal and `scan` see it."""

import ctypes
import time
import uuid
from datetime import datetime, timezone
from typing import Literal

import msgspec

from edge.objects.track import Box
from edge.rules.step import Event, Reason

_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_libc = ctypes.CDLL(None)


class Message(msgspec.Struct, frozen=True, kw_only=True):
    """docs/mqtt.md describes each field."""

    id: str
    seq: int = 0
    event_type: Literal["start", "end"]
    reason: Reason | None
    device: str
    camera: str
    time: str
    clock_synced: bool
    late: bool = False
    start_s: float
    fired_s: float
    end_s: float | None
    zones: tuple[str, ...]
    box: Box
    area: float


class Stamper:
    """Gives one camera's events their identity and wall time. The outbox adds `seq` and `late`."""

    def __init__(self, device: str, camera: str) -> None:
        self._device = device
        self._camera = camera
        self._id = ""

    def stamp(self, event: Event, now_s: float) -> Message:
        """`now_s` is the present in the source's time, so a clock jump bends no duration."""
        if event.event_type == "start":
            self._id = uuid.uuid4().hex
        moment_s = event.start_s if event.end_s is None else event.end_s
        x, y, width, height = (round(side, 4) for side in event.box)
        return Message(
            id=self._id,
            event_type=event.event_type,
            reason=event.reason,
            device=self._device,
            camera=self._camera,
            time=iso_time(time.time() - (now_s - moment_s)),
            clock_synced=clock_synced(),
            start_s=round(event.start_s, 3),
            fired_s=round(event.fired_s, 3),
            end_s=None if event.end_s is None else round(event.end_s, 3),
            zones=event.zones,
            box=(x, y, width, height),
            area=round(event.area, 5),
        )


def iso_time(unix_s: float) -> str:
    moment = datetime.fromtimestamp(unix_s, timezone.utc)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clock_synced() -> bool:
    """Whether the kernel says that a time service has set the clock."""
    query = ctypes.create_string_buffer(256)  # a zeroed struct timex: read, change nothing
    return _libc.adjtimex(query) not in (-1, _TIME_ERROR)
