"""Which message goes out next. Only memory is touched here; the keeper does the disk's part."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import msgspec

from edge.outputs.message import Message, iso_time
from edge.outputs.state.journal import Entry, Key

PRINTED = ""
"""The lane to stdout. Every other lane goes to the broker, and is named after its camera."""
MAX_UNSTORED = 2000
MAX_RECENT = 200
WINDOW = 32
"""How many of a lane's stored messages are read at once."""

_STALL_S = 0.5
# Passing unread messages breaks the order, so a disk that holds some gets more time.
_STALL_WITH_BACKLOG_S = 5.0


class Outbox:
    """A message is numbered, stored by the keeper, read back into its lane, and then offered.

    While the disk fails or stalls it goes straight into its lane, and is stored later if it can be.
    """

    def __init__(self) -> None:
        self.changed = threading.Condition()
        """Guards everything here. The methods for the keeper expect it to be held."""
        self.disk_error: str | None = None
        self.busy_since: float | None = time.monotonic()
        self.backlog: set[str] = set()
        """The lanes that may have unread messages in the journal."""
        self.waiting_on_disk = 0
        self._listeners: list[Callable[[], None]] = []
        self._resumed = False
        self._seqs: dict[str, int] = {}
        self._unstored: dict[Key, Entry] = {}
        self._receipts: set[Key] = set()
        self._lanes: dict[str, dict[Key, Entry]] = defaultdict(dict)
        self._recent: dict[str, Message] = {}
        self._dropped = 0

    def listen(self, wake: Callable[[], None]) -> None:
        """`wake` is called when `heads` may have more to give. It must not block."""
        self._listeners.append(wake)

    def add(self, message: Message, lane: str) -> None:
        entry = Entry.new(message, lane)
        with self.changed:
            self._unstored[entry.key] = entry
            if self._resumed:
                self._number(entry)
            if len(self._unstored) > MAX_UNSTORED:
                self._shed()
            self.changed.notify()
        self.wake_senders()

    def heads(self, *, printed: bool) -> list[Entry]:
        """The next message of each lane. It stays the next until `delivered` is called."""
        with self.changed:
            self._bypass_disk()
            heads = [
                next(iter(entries.values()))
                for lane, entries in self._lanes.items()
                if entries and (lane == PRINTED) == printed
            ]
            for entry in heads:
                entry.offered = True
            return heads

    def delivered(self, entry: Entry) -> None:
        with self.changed:
            self._lanes[entry.lane].pop(entry.key, None)
            self._receipts.add(entry.key)
            self.changed.notify()

    def pending(self, *, printed: bool, ignoring: Iterable[str] = ()) -> bool:
        """Whether `heads` has something to give, or will have once the disk answers or stalls."""
        with self.changed:
            lanes = {lane for lane, entries in self._lanes.items() if entries} | self.backlog
            lanes.update(e.lane for key, e in self._unstored.items() if key not in self._receipts)
            lanes.difference_update(ignoring)
            unread = not self._resumed and self.disk_error is None
            return unread or any((lane == PRINTED) == printed for lane in lanes)

    def recent(self, limit: int) -> list[Message]:
        with self.changed:
            return list(reversed(self._recent.values()))[:limit]

    def health(self) -> dict[str, Any]:
        with self.changed:
            error = self.disk_error or ("the disk has stalled" if self._stalled(None) else None)
            return {
                "waiting": max(self.waiting_on_disk + len(self._unstored) - len(self._receipts), 0),
                "dropped": self._dropped,
                "storage": "memory" if error else "disk",
                "error": error,
            }

    def wake_senders(self) -> None:
        for wake in self._listeners:
            wake()

    # For the keeper.

    def resume(
        self, seqs: dict[str, int], open_starts: list[tuple[Message, str]], history: list[Message]
    ) -> None:
        """Go on from where earlier runs stopped, and close the events that they left open."""
        for camera, seq in seqs.items():
            self._seqs[camera] = max(self._seqs.get(camera, 0), seq)
        self._recent = {message.id: message for message in history} | self._recent
        self._put_first(Entry.new(_crash_end(start), lane) for start, lane in open_starts)
        self._number_all()

    def store_again(self) -> None:
        """The journal is gone, so what was read from it must go into the next one."""
        self._receipts.intersection_update(self._unstored)
        self._put_first(entry for lane in self._lanes.values() for entry in lane.values())
        self.waiting_on_disk = 0

    def has_unwritten(self) -> bool:
        return bool(self._unstored or self._receipts)

    def unwritten(self) -> tuple[list[Entry], set[Key]]:
        return list(self._unstored.values()), set(self._receipts)

    def offered_ids(self) -> set[str]:
        """The events that a subscriber may have heard of, although no receipt has come."""
        return {e.message.id for lane in self._lanes.values() for e in lane.values() if e.offered}

    def written(self, entries: list[Entry], receipts: set[Key], dropped_ids: list[str]) -> None:
        for entry in entries:
            self._unstored.pop(entry.key, None)
            self.backlog.add(entry.lane)
        self._receipts -= receipts
        for event_id in dropped_ids:
            self._dropped += self._withdraw(event_id)

    def hungry_lanes(self) -> list[str]:
        return [lane for lane in self.backlog if len(self._lanes[lane]) <= WINDOW // 2]

    def refill(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.key not in self._receipts:
                self._lanes[entry.lane].setdefault(entry.key, entry)

    def _put_first(self, entries: Iterable[Entry]) -> None:
        self._unstored = {entry.key: entry for entry in entries} | self._unstored

    def _number_all(self) -> None:
        self._resumed = True
        for entry in self._unstored.values():
            if not entry.message.seq:
                self._number(entry)

    def _number(self, entry: Entry) -> None:
        camera, event_id = entry.message.camera, entry.message.id
        self._seqs[camera] = self._seqs.get(camera, 0) + 1
        entry.message = msgspec.structs.replace(entry.message, seq=self._seqs[camera])
        self._recent[event_id] = entry.message
        while len(self._recent) > MAX_RECENT:
            del self._recent[next(iter(self._recent))]

    def _stalled(self, lane: str | None) -> bool:
        unread = not self._resumed or lane in self.backlog
        patience_s = _STALL_WITH_BACKLOG_S if unread else _STALL_S
        return self.busy_since is not None and time.monotonic() - self.busy_since > patience_s

    def _bypass_disk(self) -> None:
        if self.disk_error is None and not self._stalled(None):
            return
        if not self._resumed:
            self._number_all()
        for key, entry in self._unstored.items():
            lane = self._lanes[entry.lane]
            unsent = not lane and key not in self._receipts
            if unsent and (entry.lane not in self.backlog or self._stalled(entry.lane)):
                lane[key] = entry

    def _shed(self) -> None:
        """Make room as the journal does: delivered events first, then the oldest whole one."""
        undelivered = None
        for (event_id, event_type), entry in self._unstored.items():
            if event_type == "start" and (event_id, "end") in self._unstored:
                if (event_id, "end") in self._receipts:
                    return self._forget(event_id)
                if undelivered is None and not entry.offered:
                    undelivered = event_id
        if undelivered is not None:
            self._dropped += self._withdraw(undelivered)
            self._forget(undelivered)
        return None

    def _forget(self, event_id: str) -> None:
        for key in ((event_id, "start"), (event_id, "end")):
            del self._unstored[key]
            self._receipts.discard(key)

    def _withdraw(self, event_id: str) -> bool:
        """Take an event out of its lane, unless the subscriber may already have its start."""
        start, end = (event_id, "start"), (event_id, "end")
        for lane in self._lanes.values():
            if start in lane and not lane[start].offered:
                del lane[start]
                lane.pop(end, None)
            elif start in lane or end in lane:
                return False
        return True


def _crash_end(start: Message) -> Message:
    """The last motion that is known of an interrupted event is the one that fired it."""
    began = datetime.fromisoformat(start.time.replace("Z", "+00:00")).timestamp()
    return msgspec.structs.replace(
        start,
        seq=0,
        event_type="end",
        reason="crash",
        time=iso_time(began + start.fired_s - start.start_s),
        end_s=start.fired_s,
    )
