"""The SQLite journal: every event, and which messages are still to be delivered."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from edge.outputs.message import Message

FILE_NAME = "journal.sqlite3"
COMPANIONS = ("-wal", "-shm")
FORMAT = 1

_LATE_S = 10.0
_APPLICATION_ID = int.from_bytes(b"EdMo", "big")
_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE device (id TEXT NOT NULL);
    CREATE TABLE cameras (camera TEXT PRIMARY KEY, seq INTEGER NOT NULL, open_id TEXT);
    CREATE TABLE messages (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        event_type TEXT NOT NULL,
        camera TEXT NOT NULL,
        lane TEXT NOT NULL,
        waiting INTEGER NOT NULL,
        boot TEXT NOT NULL,
        made_s REAL NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (id, event_type)
    );
    CREATE INDEX outbox ON messages (lane, number) WHERE waiting;
    CREATE INDEX whole_events ON messages (waiting, number) WHERE event_type = 'end';
"""
_DURABLE = "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 250;"
_UNHURRIED = "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 150;"
# An event whose start has been delivered is spared: the subscriber is owed its end.
_SURPLUS = """
    SELECT id, waiting FROM messages AS ending
    WHERE event_type = 'end' AND NOT (waiting AND EXISTS (
        SELECT 1 FROM messages WHERE id = ending.id AND event_type = 'start' AND NOT waiting))
    ORDER BY waiting, number LIMIT ?
"""

Key = tuple[str, str]
"""A message's `id` and `event_type`."""

_decode = msgspec.json.Decoder(Message).decode


class Unusable(Exception):
    """The file must be set aside. The text says why, in a word fit for a file name."""


def why_unusable(error: Exception) -> str | None:
    """The fault of the file itself, or None if the disk is to blame."""
    if isinstance(error, Unusable):
        return str(error)
    if isinstance(error, sqlite3.OperationalError):
        return "corrupt" if str(error).startswith(_DAMAGE) else None
    return None if isinstance(error, OSError) else "corrupt"


# SQLite reports these kinds of damage with the class that it also uses for a failing disk.
_DAMAGE = ("no such ", "Could not decode", "unsupported file format", "table ")
FAULTS = (Unusable, OSError, sqlite3.Error, ValueError, TypeError, msgspec.DecodeError)


@cache
def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _uptime_s() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass(slots=True)
class Entry:
    """A message on its way out. Its age is kept in uptime, which no clock jump can bend."""

    message: Message
    lane: str
    """The messages of one lane go to one place, in order."""
    boot: str
    made_s: float
    offered: bool = False

    @classmethod
    def new(cls, message: Message, lane: str) -> "Entry":
        return cls(message, lane, _boot(), _uptime_s())

    @property
    def key(self) -> Key:
        return self.message.id, self.message.event_type

    def payload(self) -> bytes:
        """The JSON to send now."""
        late = self.boot != _boot() or _uptime_s() - self.made_s > _LATE_S
        return msgspec.json.encode(msgspec.structs.replace(self.message, late=late))


class Journal:
    """For one thread. Any call may raise one of FAULTS, and then has changed nothing."""

    def __init__(self, path: Path, device: str, *, read_only: bool = False) -> None:
        self._db = _connect_to_read(path) if read_only else sqlite3.connect(path, timeout=0.25)
        try:
            if not read_only and _is_blank(self._db):
                self._db.execute("PRAGMA journal_mode = WAL")
                with self._db:
                    self._db.executescript(_SCHEMA)
                    self._db.execute("INSERT INTO device VALUES (?)", (device,))
            _check_format(self._db)
            if self._db.execute("SELECT id FROM device").fetchall() != [(device,)]:
                raise Unusable("other-device")
            self._db.executescript(_DURABLE)
            self._db.execute("PRAGMA cache_size = -256")  # in KB
            self._db.execute(f"PRAGMA journal_size_limit = {1024 * 1024}")
            self._whole_events = self._count("messages WHERE event_type = 'end'")
            self.waiting = self._count("messages WHERE waiting")
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def last_seqs(self) -> dict[str, int]:
        rows = self._db.execute("SELECT camera, seq FROM cameras")
        return {camera: int(seq) for camera, seq in rows}

    def open_starts(self) -> list[tuple[Message, str]]:
        """Each start that has no end, with its lane."""
        rows = self._db.execute(
            "SELECT body, lane FROM cameras JOIN messages ON id = open_id ORDER BY number"
        )
        return [(_decode(body), lane) for body, lane in rows]

    def waiting_lanes(self) -> set[str]:
        rows = self._db.execute("SELECT DISTINCT lane FROM messages WHERE waiting")
        return {lane for (lane,) in rows}

    def waiting_after(self, lane: str, number: int, limit: int) -> list[tuple[int, Entry]]:
        rows = self._db.execute(
            "SELECT number, body, boot, made_s FROM messages "
            "WHERE waiting AND lane = ? AND number > ? ORDER BY number LIMIT ?",
            (lane, number, limit),
        )
        return [(n, Entry(_decode(body), lane, boot, float(made))) for n, body, boot, made in rows]

    def newest(self, limit: int) -> list[Message]:
        return [message for message, _ in _read(self._db, None, limit)]

    def write(
        self,
        new: Sequence[Entry],
        delivered: Iterable[Key],
        max_events: int,
        spared: Collection[str] = (),
    ) -> list[str]:
        """One transaction. Returns the ids of undelivered events that the cap pushed out."""
        if new:
            return self._write(new, delivered, max_events, spared)
        # Losing a receipt only repeats a message, so it needs no sync; and nobody waits for it,
        # which makes it the best moment to fold the log into the main file.
        self._db.executescript(_UNHURRIED)
        try:
            return self._write(new, delivered, max_events, spared)
        finally:
            self._db.executescript(_DURABLE)

    def _write(
        self,
        new: Sequence[Entry],
        delivered: Iterable[Key],
        max_events: int,
        spared: Collection[str],
    ) -> list[str]:
        whole_events, waiting = self._whole_events, self.waiting
        with self._db:
            for entry in new:
                if self._insert(entry):
                    waiting += 1
                    whole_events += entry.message.event_type == "end"
            waiting -= self._db.executemany(
                "UPDATE messages SET waiting = 0 WHERE id = ? AND event_type = ? AND waiting",
                delivered,
            ).rowcount
            excess = whole_events + self._count("cameras WHERE open_id NOT NULL") - max_events
            oldest = self._db.execute(_SURPLUS, (excess + len(spared),)) if excess > 0 else ()
            surplus = [row for row in oldest if row[0] not in spared][:excess]
            for event_id, _ in surplus:
                waiting -= self._count("messages WHERE id = ? AND waiting", event_id)
                self._db.execute("DELETE FROM messages WHERE id = ?", (event_id,))
        self._whole_events, self.waiting = whole_events - len(surplus), waiting
        return [event_id for event_id, undelivered in surplus if undelivered]

    def _insert(self, entry: Entry) -> bool:
        message = entry.message
        body = msgspec.json.encode(message)
        added = self._db.execute(
            "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, 1, ?, ?, ?)",
            (*entry.key, message.camera, entry.lane, entry.boot, entry.made_s, body),
        )
        self._db.execute(
            "INSERT OR REPLACE INTO cameras VALUES (?, ?, ?)",
            (message.camera, message.seq, message.id if message.event_type == "start" else None),
        )
        return added.rowcount > 0

    def _count(self, rows: str, *values: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {rows}", values).fetchone()[0])


def read_events(
    path: Path, camera: str | None = None, limit: int | None = None
) -> Iterator[tuple[Message, bool]]:
    """The newest message of each event and whether it was delivered, oldest event first."""
    with closing(_connect_to_read(path)) as db:
        if _is_blank(db):
            return
        _check_format(db)
        yield from _read(db, camera, limit)


def _read(
    db: sqlite3.Connection, camera: str | None, limit: int | None
) -> Iterator[tuple[Message, bool]]:
    latest = """
        SELECT number, body, waiting FROM messages
        WHERE (event_type = 'end' OR id IN (SELECT open_id FROM cameras))
            AND (:camera IS NULL OR camera = :camera)
    """
    if limit is not None:
        latest = f"SELECT * FROM ({latest} ORDER BY number DESC LIMIT :limit)"
    for _, body, waiting in db.execute(
        f"{latest} ORDER BY number", {"camera": camera, "limit": limit}
    ):
        yield _decode(body), not waiting


def _connect_to_read(path: Path) -> sqlite3.Connection:
    uri = path.absolute().as_uri()
    db = sqlite3.connect(f"{uri}?mode=ro", uri=True)
    try:
        _is_blank(db)
        return db
    except sqlite3.OperationalError:
        # Even a reader makes an index file beside the log, which a full or read-only disk
        # refuses. These two ways of opening need none.
        db.close()
    except BaseException:
        db.close()
        raise
    if not Path(f"{path}-wal").exists():
        return sqlite3.connect(f"{uri}?immutable=1", uri=True)
    db = sqlite3.connect(f"{uri}?mode=ro&vfs=unix-none", uri=True)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone() is None


def _check_format(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise Unusable("corrupt")
    if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
        raise Unusable("other-version")
