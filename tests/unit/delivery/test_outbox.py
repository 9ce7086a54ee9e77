"""The outbox with its keeper and a real journal. The test plays the broker."""

import json
import random
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from edge.outputs.state import journal, keeper, outbox
from edge.outputs.state.journal import FILE_NAME, Journal, read_events
from tests.support.deliveries import keys, visit
from tests.support.mosquitto import wait_until


class Run:
    """One life of the daemon."""

    def __init__(self, folder, device="dev", max_events=10_000):
        self.box = outbox.Outbox()
        self.keeper = keeper.Keeper(self.box, folder, device, max_events)
        self._woken = threading.Event()
        self.box.listen(self._woken.set)
        self.keeper.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.keeper.close(30)

    def add(self, *messages):
        for message in messages:
            self.box.add(message, message.camera)
        return list(messages)

    def add_visits(self, count, camera="porch"):
        return self.add(*(message for _ in range(count) for message in visit(camera)))

    def settle(self):
        wait_until(lambda: self.box.busy_since is None and not self.box.has_unwritten())

    def take(self, count=None):
        """Accept this many messages, or all that there are."""
        taken, deadline = [], time.monotonic() + 60
        while len(taken) != count and self.box.pending(printed=False):
            assert time.monotonic() < deadline
            self._woken.clear()
            if heads := self.box.heads(printed=False):
                taken.append(json.loads(heads[0].payload()))
                self.box.delivered(heads[0])
            else:
                self._woken.wait(0.02)
        return taken


class Disk:
    """Makes the journal's writes fail or hang."""

    def __init__(self, monkeypatch):
        self.full = False
        self.moving = threading.Event()
        self.moving.set()
        write = Journal.write

        def faulty_write(*arguments):
            self.moving.wait()
            if self.full:
                raise sqlite3.OperationalError("database or disk is full")
            return write(*arguments)

        monkeypatch.setattr(Journal, "write", faulty_write)
        monkeypatch.setattr(keeper, "_RETRY_S", 0.1)


@pytest.fixture
def disk(monkeypatch):
    disk = Disk(monkeypatch)
    yield disk
    disk.moving.set()


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A loaded machine must not pass for a stalled disk."""
    monkeypatch.setattr(outbox, "_STALL_S", 60)
    monkeypatch.setattr(outbox, "_STALL_WITH_BACKLOG_S", 60)


def stored(folder):
    return [(message.id, delivered) for message, delivered in read_events(folder / FILE_NAME)]


def ids(messages):
    return list(dict.fromkeys(event_id for event_id, _ in keys(messages)))


def test_a_message_is_stored_before_it_is_offered(tmp_path, disk):
    with Run(tmp_path) as run:
        run.settle()
        disk.moving.clear()
        (start,) = run.add(visit()[0])
        assert run.box.heads(printed=False) == []
        disk.moving.set()
        wait_until(lambda: run.box.heads(printed=False))
        assert stored(tmp_path) == [(start.id, False)]
        run.take()
    assert stored(tmp_path) == [(start.id, True)]


def test_order_and_seq_hold_for_each_camera_across_restarts(tmp_path):
    with Run(tmp_path) as run:
        made = run.add_visits(50) + run.add_visits(2, "yard")
        taken = run.take(7)
    with Run(tmp_path) as run:
        made += run.add_visits(1) + run.add_visits(1, "yard")
        taken += run.take()
        run.settle()
        assert run.box.health() == {"waiting": 0, "dropped": 0, "storage": "disk", "error": None}
    for camera, count in (("porch", 102), ("yard", 6)):
        own = [message for message in taken if message["camera"] == camera]
        assert keys(own) == keys(message for message in made if message.camera == camera)
        assert [message["seq"] for message in own] == list(range(1, count + 1))


def test_an_event_left_open_is_closed_once_and_first(tmp_path):
    with Run(tmp_path) as run:
        (start,) = run.add(visit()[0])
        run.take()
    with Run(tmp_path) as run:
        later = run.add_visits(1)
        closure, *rest = run.take()
    assert keys([closure]) == [(start.id, "end")]
    assert (closure["reason"], closure["seq"], closure["end_s"]) == ("crash", 2, 32.5)
    assert closure["time"] == "2027-01-03T09:15:07.600Z"
    assert keys(rest) == keys(later)
    with Run(tmp_path) as run:
        assert run.take() == []


@pytest.mark.parametrize(
    ("clock", "value", "late"),
    [("_uptime_s", 109.0, False), ("_uptime_s", 111.0, True), ("_boot", "another", True)],
)
def test_late_means_over_ten_seconds_of_uptime_or_a_reboot(
    tmp_path, monkeypatch, clock, value, late
):
    monkeypatch.setattr(journal, "_uptime_s", lambda: 100.0)
    with Run(tmp_path) as run:
        run.add_visits(1)
    monkeypatch.setattr(journal, clock, lambda: value)
    with Run(tmp_path) as run:
        assert [message["late"] for message in run.take()] == [late, late]


def test_at_the_cap_delivered_events_go_first_and_then_the_oldest_whole_ones(tmp_path):
    with Run(tmp_path, max_events=10) as run:
        waiting = run.add_visits(3, "yard")
        run.settle()
        for message in run.add_visits(7):
            run.settle()
            run.box.delivered(journal.Entry.new(message, "porch"))
        waiting += run.add_visits(7)
        run.settle()
        assert stored(tmp_path) == [(event_id, False) for event_id in ids(waiting)]
        assert run.box.health()["dropped"] == 0

        waiting += run.add_visits(4)
        run.settle()
        assert (run.box.health()["dropped"], run.box.health()["waiting"]) == (4, 20)
        taken = run.take()
    assert keys(taken) == keys(waiting[8:])
    assert taken[0]["seq"] == 17  # the gap shows the loss


@pytest.mark.parametrize("accepted", [True, False])
def test_the_cap_spares_the_end_of_a_start_that_went_out(tmp_path, accepted):
    with Run(tmp_path, max_events=10) as run:
        start, end = visit()
        run.add(start)
        (head,) = wait_until(lambda: run.box.heads(printed=False))
        if accepted:
            run.box.delivered(head)
        run.add(end)
        run.add_visits(30)
        run.settle()
        taken = run.take()
    assert (end.id, "end") in keys(taken)[:2]
    assert len(stored(tmp_path)) == 10


def test_the_file_stops_growing_at_the_cap(tmp_path):
    sizes = []
    for _ in range(3):
        with Run(tmp_path, max_events=100) as run:
            for _ in range(4):
                run.add_visits(100)
                run.settle()
        sizes.append((tmp_path / FILE_NAME).stat().st_size)
    assert sizes[2] <= sizes[0] * 1.1


def test_a_full_disk_keeps_the_order_and_catches_up(tmp_path, disk, caplog):
    with Run(tmp_path) as run:
        made = run.add_visits(40)
        run.settle()
        disk.full = True
        made += run.add_visits(3)
        taken = run.take()
        assert keys(taken) == keys(made)
        assert [message["seq"] for message in taken] == list(range(1, 87))
        health = run.box.health()
        assert (health["storage"], health["error"]) == ("memory", "database or disk is full")
        disk.full = False
        run.settle()
        assert run.box.health() == {"waiting": 0, "dropped": 0, "storage": "disk", "error": None}
        assert run.take() == []
    assert stored(tmp_path) == [(event_id, True) for event_id in ids(made)]
    assert "events go out from memory" in caplog.text


def test_a_stalled_disk_is_passed_by_and_nothing_is_sent_twice(tmp_path, disk, monkeypatch):
    with Run(tmp_path) as run:
        run.settle()
        disk.moving.clear()
        monkeypatch.setattr(outbox, "_STALL_S", 0.05)
        made = run.add_visits(3)
        taken = run.take(3)
        assert run.box.health()["error"] == "the disk has stalled"
        disk.moving.set()
        assert keys(taken + run.take()) == keys(made)
    assert stored(tmp_path) == [(event_id, True) for event_id in ids(made)]


def test_the_memory_queue_is_bounded_and_drops_whole_events(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_UNSTORED", 20)
    (tmp_path / "a file").touch()
    with Run(tmp_path / "a file" / "state") as run:
        run.add_visits(5)
        assert len(run.take()) == 10
        made = run.add_visits(25)
        assert (run.box.health()["dropped"], run.box.health()["waiting"]) == (15, 20)
        assert keys(run.take()) == keys(made[30:])


@pytest.mark.parametrize("seed", range(4))
def test_no_run_of_faults_loses_repeats_or_reorders_a_message(tmp_path, disk, monkeypatch, seed):
    monkeypatch.setattr(outbox, "_STALL_S", 0.002)
    monkeypatch.setattr(keeper, "_RETRY_S", 0.004)
    chance = random.Random(seed)
    made, taken = [], []
    for _ in range(3):
        with Run(tmp_path) as run:
            run.settle()
            for _ in range(150):
                dice = chance.random()
                if dice < 0.3:
                    made += run.add_visits(chance.choice([1, 1, 1, 20]), chance.choice("ab"))
                elif dice < 0.4:
                    disk.full = not disk.full
                elif dice < 0.5:
                    (disk.moving.clear if disk.moving.is_set() else disk.moving.set)()
                for _ in range(chance.randrange(12)):
                    for head in run.box.heads(printed=False):
                        taken.append(head.message)
                        run.box.delivered(head)
                time.sleep(chance.choice([0, 0.002]))
            disk.full = False
            disk.moving.set()
            run.settle()
    with Run(tmp_path) as run:
        taken = msgspec.to_builtins(taken) + run.take()
    for camera in "ab":
        own = [message for message in taken if message["camera"] == camera]
        assert keys(own) == keys(message for message in made if message.camera == camera)
        assert [message["seq"] for message in own] == list(range(1, len(own) + 1))


def overwrite(path, offset, count):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * count)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def foreign_database(path):
    path.unlink()
    execute(path, "CREATE TABLE recipes (name)")


DAMAGE = {
    "header": ("corrupt", lambda path: overwrite(path, 0, 100)),
    "pages": ("corrupt", lambda path: overwrite(path, 8192, path.stat().st_size - 8192)),
    "cut short": ("corrupt", lambda path: path.write_bytes(path.read_bytes()[:10_000])),
    "body": ("corrupt", lambda path: execute(path, "UPDATE messages SET body = x'7bff'")),
    "table": ("corrupt", lambda path: execute(path, "DROP TABLE cameras")),
    "foreign": ("corrupt", foreign_database),
    "version": ("other-version", lambda path: execute(path, "PRAGMA user_version = 99")),
    "device": ("other-device", lambda path: execute(path, "UPDATE device SET id = 'twin'")),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_an_unusable_journal_is_set_aside_whole_and_never_sent(tmp_path, kind, caplog):
    why, damage = DAMAGE[kind]
    kept = []
    for _ in range(2):
        with Run(tmp_path) as run:
            run.add_visits(20)
            run.add(visit()[0])
        damage(tmp_path / FILE_NAME)
        kept.append((tmp_path / FILE_NAME).read_bytes())
        with Run(tmp_path) as run:
            made = run.add_visits(1)
            assert keys(run.take()) == keys(made)
        assert stored(tmp_path) == [(made[0].id, True)]
    assert [(tmp_path / f"{FILE_NAME}.{why}-{n}").read_bytes() for n in (1, 2)] == kept
    assert f"{why}-1" in caplog.text


def test_damage_to_any_one_page_stops_no_new_event(tmp_path):
    with Run(tmp_path / "sound") as run:
        run.add_visits(150)
    sound = (tmp_path / "sound" / FILE_NAME).read_bytes()
    for offset in range(0, len(sound), 4096):
        path = Path(tmp_path, str(offset), FILE_NAME)
        path.parent.mkdir()
        path.write_bytes(sound)
        overwrite(path, offset, 4096)
        with Run(path.parent) as run:
            made = run.add_visits(1)
            run.settle()
            assert keys(run.take())[-2:] == keys(made), offset
            assert run.box.health()["storage"] == "disk"


def test_a_second_daemon_leaves_the_folder_alone(tmp_path, caplog):
    with Run(tmp_path) as first:
        (start,) = first.add(visit()[0])
        first.settle()
        with Run(tmp_path, device="other") as second:
            made = second.add_visits(1)
            assert keys(second.take()) == keys(made)
            assert second.box.health()["error"] == "another edge-motion is using it"
        assert keys(first.take()) == keys([start])
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]
    assert "give each its own --state-dir" in caplog.text


def test_recent_gives_the_latest_message_of_each_event_across_a_restart(tmp_path):
    with Run(tmp_path) as run:
        old = run.add_visits(outbox.MAX_RECENT + 5)
    with Run(tmp_path) as run:
        (start,) = run.add(visit()[0])
        run.settle()
        assert keys(run.box.recent(3)) == keys([start, old[-1], old[-3]])
        assert len(run.box.recent(1000)) == outbox.MAX_RECENT
