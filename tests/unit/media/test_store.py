import os
import resource
import shutil
import signal
import time

import numpy as np
import pytest

from edge.config.model import Media
from edge.outputs.media import MediaStore

KB = bytes(1000)


def stored_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("*/2027*"))


def save_some(store, message, count):
    events = [message() for _ in range(count)]
    for event in events:
        store.save(event, "start", KB)
    return events


def kept(store, events):
    return [bool(store.find(event.camera, event.id)) for event in events]


def test_writes_nothing_until_asked(tmp_path, message):
    store = MediaStore(tmp_path / "media", Media())
    store.expire()
    assert store.find("porch", message().id) == {}
    assert list(tmp_path.iterdir()) == []


def test_finds_an_events_files_after_a_restart(tmp_path, message):
    event = message()
    for kind in ("start", "best"):
        MediaStore(tmp_path, Media()).save(event, kind, kind.encode())
    found = MediaStore(tmp_path, Media()).find("porch", event.id)
    assert {kind: path.read_text() for kind, path in found.items()} == {
        "start": "start",
        "best": "best",
    }
    assert found["best"] == tmp_path / f"porch/20270103T091507Z_{event.id}_best.jpg"
    assert found["best"].stat().st_mode & 0o007 == 0


def test_never_passes_the_cap_and_deletes_the_oldest_first(tmp_path, message):
    store, events = MediaStore(tmp_path, Media(max_mb=0.02)), []
    for size in np.random.default_rng(0).integers(1, 6000, 100):
        events.append(message(camera=f"camera{size % 3}"))
        store.save(events[-1], "best", bytes(int(size)))
        assert stored_bytes(tmp_path) <= 20_000
        assert kept(store, events) == sorted(kept(store, events))
    assert stored_bytes(tmp_path) > 14_000


def test_a_file_larger_than_the_cap_costs_no_other(tmp_path, message):
    store = MediaStore(tmp_path, Media(max_mb=0.01))
    events = save_some(store, message, 2)
    with pytest.raises(OSError, match="max_mb is too small"):
        store.save(message(), "best", KB * 11)
    assert kept(store, events) == [True, True]
    assert len(list(tmp_path.glob("*/*"))) == 2


def test_a_growing_clip_outlasts_newer_files(tmp_path, message):
    store, event = MediaStore(tmp_path, Media(max_mb=0.003)), message()
    clip = store.create(event, "clip")
    clip.write(KB)
    events = save_some(store, message, 3)
    clip.write(KB)
    clip.close()
    assert kept(store, [event, *events]) == [True, False, False, True]


def test_old_files_expire_but_only_our_own(tmp_path, message):
    folder = tmp_path / "media"
    events = save_some(MediaStore(folder, Media()), message, 2)
    old = MediaStore(folder, Media()).find("porch", events[0].id)["start"]
    (tmp_path / "elsewhere").mkdir()
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    others = [folder / "porch/holiday.jpg", old.with_name(f"copy of {old.name}")]
    others += [folder / old.name, tmp_path / "elsewhere" / old.name]
    for path in others:
        path.write_bytes(KB)
    link = old.with_name(old.name.replace("start", "best"))
    link.symlink_to(others[0])
    for path in (old, *others):
        os.utime(path, (0, time.time() - 15 * 86400))

    store = MediaStore(folder, Media(max_days=14))
    store.expire()
    assert kept(store, events) == [False, True]
    store.limits = Media(max_mb=1e-6)
    store.expire()
    assert kept(store, events) == [False, False]
    assert all(path.exists() for path in (link, *others))


def test_setting_the_clock_does_not_age_new_files(tmp_path, message, monkeypatch):
    store = MediaStore(tmp_path, Media())
    events = save_some(store, message, 1)
    monkeypatch.setattr(time, "time", lambda: 4e9)
    store.expire()
    assert kept(store, events) == [True]
    later_s = time.monotonic() + 15 * 86400
    monkeypatch.setattr(time, "monotonic", lambda: later_s)
    store.expire()
    assert kept(store, events) == [False]


def test_leaves_room_on_a_small_disk(tmp_path, message, monkeypatch):
    def usage(path, real=shutil.disk_usage):
        return real(path)._replace(total=20_000, free=4000 - stored_bytes(tmp_path))

    monkeypatch.setattr(shutil, "disk_usage", usage)
    store = MediaStore(tmp_path, Media())
    assert kept(store, save_some(store, message, 5)) == [False, False, True, True, True]


def test_a_failed_write_leaves_no_half_picture(tmp_path, message):
    store, limits = MediaStore(tmp_path, Media()), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            store.save(message(), "start", KB)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.glob("*/*")) == []
