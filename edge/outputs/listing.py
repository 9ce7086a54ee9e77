"""The journal's events as a table, as JSON lines and as CSV."""

import csv
import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import TextIO

import msgspec

from edge.device import default_state_dir
from edge.errors import EdgeMotionError
from edge.outputs.message import Message
from edge.outputs.state.journal import FILE_NAME, Unusable, read_events

log = logging.getLogger(__name__)

SERVICE_STATE_DIR = Path("/var/lib/edge-motion")

Events = Iterable[tuple[Message, bool]]
"""The latest message of each event, and whether it has been delivered."""

_TABLE_ROW = "{:19}  {:16}  {:>8}  {:11}  {:9}  {}"
_CSV_COLUMNS = (
    "started_utc,camera,duration_s,zones,reason,delivered,area,x,y,width,height,"
    "clock_synced,device,seq,id"
)


@contextmanager
def stored_events(state_dir: Path | None, camera: str | None, last: int | None) -> Iterator[Events]:
    """Never changes the journal, and works while the daemon runs."""
    path = _find_journal([state_dir] if state_dir else [default_state_dir(), SERVICE_STATE_DIR])
    try:
        events = read_events(path, camera, last)
        first = next(events, None)
        if first is None:
            log.info("%s holds no events%s", path, f" of the camera {camera}" if camera else "")
        yield chain([first], events) if first else ()
    except (Unusable, sqlite3.Error, msgspec.DecodeError) as error:
        advice = "it is damaged, and the daemon will set it aside"
        if str(error) == "other-version":
            advice = "another version wrote it; use that version"
        elif isinstance(error, sqlite3.OperationalError):
            advice = f"{error}; check its permissions, or use sudo"
        raise EdgeMotionError(f"cannot read the journal {path}: {advice}") from None


def _find_journal(folders: list[Path]) -> Path:
    for folder in folders:
        try:
            (folder / FILE_NAME).stat()
            return folder / FILE_NAME
        except PermissionError:
            raise EdgeMotionError(f"cannot read {folder}: permission denied; use sudo") from None
        except OSError:
            continue
    places = " or ".join(map(str, folders))
    raise EdgeMotionError(f"there is no journal in {places}; give the daemon's --state-dir")


def write_table(events: Events, out: TextIO) -> None:
    print(
        _TABLE_ROW.format("started", "camera", "seconds", "ended", "delivered", "zones"), file=out
    )
    for message, delivered in events:
        duration_s = _duration_s(message)
        row = _TABLE_ROW.format(
            _started(message).astimezone().isoformat(" ")[:19],
            message.camera,
            "" if duration_s is None else f"{duration_s:.1f}",
            message.reason or "open",
            "yes" if delivered else "no",
            " ".join(message.zones),
        )
        out.write(row.rstrip() + "\n")


def write_json(events: Events, out: TextIO) -> None:
    for message, delivered in events:
        fields = msgspec.structs.asdict(message)
        del fields["late"]  # it belongs to one sending, not to the event
        fields["delivered"] = delivered
        out.write(msgspec.json.encode(fields).decode() + "\n")


def write_csv(events: Events, out: TextIO) -> None:
    table = csv.writer(out)
    table.writerow(_CSV_COLUMNS.split(","))
    table.writerows(
        (
            _started(message).isoformat(" ", "milliseconds")[:23],
            _as_text(message.camera),
            _duration_s(message),
            _as_text(" ".join(message.zones)),
            message.reason,
            delivered,
            message.area,
            *message.box,
            message.clock_synced,
            _as_text(message.device),
            message.seq,
            message.id,
        )
        for message, delivered in events
    )


def _as_text(cell: str) -> str:
    """A spreadsheet would take the key `-a1` for a formula, `1-2` for a date and `007` for 7."""
    return cell if not cell or cell[0].isalpha() else f"'{cell}"


def _duration_s(message: Message) -> float | None:
    return None if message.end_s is None else round(message.end_s - message.start_s, 3)


def _started(message: Message) -> datetime:
    stamped = datetime.fromisoformat(message.time.replace("Z", "+00:00"))
    return stamped - timedelta(seconds=_duration_s(message) or 0)
