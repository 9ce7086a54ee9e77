"""The one thread that touches the journal, so that nothing else ever waits for the disk."""

import fcntl
import logging
import os
import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path

from edge.outputs.state.files import set_aside
from edge.outputs.state.journal import COMPANIONS, FAULTS, FILE_NAME, Journal, why_unusable
from edge.outputs.state.outbox import MAX_RECENT, WINDOW, Outbox

log = logging.getLogger(__name__)

_RETRY_S = 10.0
_UNUSABLE = {
    "corrupt": "is corrupt",
    "other-device": "belongs to another device id",
    "other-version": "was written by another version",
}


class Keeper:
    """Stores the outbox's new messages and receipts, and reads the waiting messages back."""

    def __init__(self, outbox: Outbox, folder: Path, device: str, max_events: int) -> None:
        self.max_events = max_events
        self._outbox = outbox
        self._path = folder / FILE_NAME
        self._device = device
        self._journal: Journal | None = None
        self._folder_lock: int | None = None
        self._shut_out = False
        self._resumed = False
        self._read_up_to: dict[str, int] = {}
        self._retry_at = 0.0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)

    def start(self) -> None:
        with self._outbox.changed:
            self._outbox.busy_since = time.monotonic()
        self._thread.start()

    def close(self, timeout_s: float) -> None:
        with self._outbox.changed:
            self._closing = True
            self._outbox.changed.notify()
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    def _run(self) -> None:
        outbox, writing, last_round = self._outbox, True, False
        while True:
            if writing:
                self._store()
            self._read_back()
            outbox.wake_senders()
            if last_round or self._shut_out:
                break
            with outbox.changed:
                outbox.busy_since = None
                while not (self._closing or self._write_is_due() or outbox.hungry_lanes()):
                    outbox.changed.wait(None if outbox.disk_error is None else _RETRY_S / 4)
                last_round = self._closing
                writing = self._write_is_due() or (last_round and outbox.has_unwritten())
                outbox.busy_since = time.monotonic()
        self._close_journal()
        if self._folder_lock is not None:
            os.close(self._folder_lock)

    def _write_is_due(self) -> bool:
        return self._outbox.has_unwritten() and time.monotonic() >= self._retry_at

    def _store(self) -> None:
        try:
            try:
                self._write()
            except FAULTS as error:
                if (why := why_unusable(error)) is None:
                    raise
                self._set_aside(why)
                self._write()
        except FAULTS as error:
            self._close_journal()
            if self._folder_lock is not None:
                with suppress(*FAULTS):  # a full or read-only disk still gives what it holds
                    self._open(read_only=True)
            self._fail(error)

    def _write(self) -> None:
        outbox = self._outbox
        if outbox.disk_error is not None:
            self._close_journal()
        journal = self._journal or self._open(read_only=False)
        with outbox.changed:
            entries, receipts = outbox.unwritten()
            spared = outbox.offered_ids()
        dropped_ids = journal.write(entries, receipts, self.max_events, spared)
        with outbox.changed:
            outbox.written(entries, receipts, dropped_ids)
            outbox.waiting_on_disk = journal.waiting
            outbox.busy_since = time.monotonic()
            recovered, outbox.disk_error = outbox.disk_error is not None, None
        self._retry_at = 0.0
        if recovered:
            log.info("the journal works again")
        if dropped_ids:
            log.warning(
                "the journal is full, so the oldest undelivered events are dropped; "
                "restore the broker or raise journal.max_events"
            )

    def _read_back(self) -> None:
        outbox = self._outbox
        with outbox.changed:
            if self._journal is None:
                outbox.backlog.clear()
                return
            lanes = outbox.hungry_lanes()
        try:
            for lane in lanes:
                rows = self._journal.waiting_after(lane, self._read_up_to.get(lane, 0), WINDOW)
                if rows:
                    self._read_up_to[lane] = rows[-1][0]
                with outbox.changed:
                    outbox.refill(entry for _, entry in rows)
                    if len(rows) < WINDOW:
                        outbox.backlog.discard(lane)
        except FAULTS as error:
            self._close_journal()
            with outbox.changed:
                outbox.backlog.clear()
            try:
                if (why := why_unusable(error)) is None:
                    raise
                self._set_aside(why)
            except FAULTS as failure:
                self._fail(failure)

    def _open(self, *, read_only: bool) -> Journal:
        if self._folder_lock is None:
            self._claim_folder()
        journal = self._journal = Journal(self._path, self._device, read_only=read_only)
        self._read_up_to.clear()
        lanes = journal.waiting_lanes()
        # Only the first opening can be sure that an open event is not one of this run's.
        past = None
        if not self._resumed:
            past = journal.last_seqs(), journal.open_starts(), journal.newest(MAX_RECENT)
        with self._outbox.changed:
            self._outbox.backlog = lanes
            self._outbox.waiting_on_disk = journal.waiting
            if past is not None:
                self._outbox.resume(*past)
        self._resumed = True
        return journal

    def _claim_folder(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(self._path.parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(folder)
            # For good: the other daemon will want its journal back after a restart.
            self._shut_out = isinstance(error, BlockingIOError)
            raise
        self._folder_lock = folder

    def _set_aside(self, why: str) -> None:
        self._close_journal()
        aside = set_aside(self._path, why, COMPANIONS)
        log.warning("the journal %s; it is kept as %s, and a new one begins", _UNUSABLE[why], aside)
        with self._outbox.changed:
            self._outbox.store_again()

    def _close_journal(self) -> None:
        if self._journal is not None:
            with suppress(sqlite3.Error):
                self._journal.close()
            self._journal = None

    def _fail(self, error: Exception) -> None:
        cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
        remedy = "check that the disk is writable and has room, or choose another --state-dir"
        if self._shut_out:
            cause, remedy = "another edge-motion is using it", "give each its own --state-dir"
        log.warning(
            "cannot keep the journal in %s: %s; events go out from memory; %s",
            self._path.parent,
            cause,
            remedy,
        )
        self._retry_at = time.monotonic() + _RETRY_S
        with self._outbox.changed:
            self._outbox.disk_error = cause
