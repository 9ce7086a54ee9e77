import csv
import io
import json

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.outputs.state.journal import FILE_NAME, Entry, Journal
from tests.support.deliveries import visit


@pytest.fixture
def folder(tmp_path):
    """It holds a delivered, a waiting and an open event, and the daemon still has it open."""
    folder = tmp_path / "what? 100% #1"
    folder.mkdir()
    messages = [*visit(), *visit("-a1", "007", zones=("1-2", "gate")), visit()[0]]
    entries = [Entry.new(message, message.camera) for message in messages]
    journal = Journal(folder / FILE_NAME, "dev")
    journal.write(entries, [entry.key for entry in entries[:2]], 100)
    yield folder
    journal.close()


def events(folder, *flags):
    return CliRunner().invoke(main, ["events", "--state-dir", str(folder), *flags])


def as_json(folder, *flags):
    lines = events(folder, "--json", *flags).stdout.splitlines()
    return [(e["camera"], e["event_type"], e["delivered"]) for e in map(json.loads, lines)]


def test_the_table(folder):
    heading, *rows = (line.split() for line in events(folder).stdout.splitlines())
    assert heading == ["started", "camera", "seconds", "ended", "delivered", "zones"]
    assert [row[2:] for row in rows] == [
        ["porch", "4.9", "quiet", "yes", "gate"],
        ["-a1", "4.9", "quiet", "no", "1-2", "gate"],
        ["porch", "open", "no", "gate"],
    ]


def test_json_and_the_filters(folder):
    everything = [("porch", "end", True), ("-a1", "end", False), ("porch", "start", False)]
    assert as_json(folder) == everything
    assert as_json(folder, "--last", "2") == everything[1:]
    assert as_json(folder, "--camera", "porch", "--last", "2") == everything[::2]
    assert as_json(folder, "--camera", "' OR 1 --") == []


def test_csv_keeps_names_as_text(folder):
    rows = list(csv.DictReader(io.StringIO(events(folder, "--csv").stdout)))
    assert [(row["camera"], row["zones"], row["device"]) for row in rows[:2]] == [
        ("porch", "gate", "dev"),
        ("'-a1", "'1-2 gate", "'007"),
    ]
    assert (rows[0]["started_utc"], rows[0]["duration_s"]) == ("2027-01-03 09:15:02.300", "4.9")
    assert rows[2]["duration_s"] == ""


def test_a_missing_or_damaged_journal_is_explained_and_left_alone(tmp_path):
    missing = events(tmp_path)
    assert (missing.exit_code, missing.output.count("\n")) == (1, 1)
    assert "--state-dir" in missing.output
    (tmp_path / FILE_NAME).write_text("not a database, " * 100)
    damaged = events(tmp_path)
    assert (damaged.exit_code, damaged.output.count("\n")) == (1, 1)
    assert "damaged" in damaged.output
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_one_format_at_a_time(folder):
    assert events(folder, "--json", "--csv").exit_code == 2
