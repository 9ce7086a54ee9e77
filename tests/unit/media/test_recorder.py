import shutil
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from edge.config.model import Camera, Media
from edge.outputs.media import MediaStore, Recorder, ring
from edge.sources import open_source
from edge.sources.frame import Frame
from edge.sources.shrink import picture_from_image
from tests.support.daemon import wait_until
from tests.support.video import card, card_index, play, read_frames, red_corner, write_video

MIDDLE = (0.25, 0.25, 0.5, 0.5)


@contextmanager
def recording(folder, source="unused.mp4", **settings):
    camera, published = Camera(source=str(source), **settings), []
    store = MediaStore(folder, Media())
    recorder = Recorder("porch", camera, store, published.append)
    thread = threading.Thread(target=recorder.run, daemon=True)
    thread.start()
    yield SimpleNamespace(camera=camera, recorder=recorder, store=store, published=published)
    recorder.stop()
    thread.join(30)
    assert not thread.is_alive()


def see(recorder, index, box=MIDDLE, messages=(), size=(320, 240)):
    image = card(index, size)
    frame = Frame(index / 10, picture_from_image(image, 160), lambda: image)
    recorder.observe(frame, SimpleNamespace(boxes=(box,) if box else ()), messages)
    return image


def decode(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def visit(recorder, message):
    start = message()
    see(recorder, 1, (0.1, 0.1, 0.1, 0.1), [start])
    see(recorder, 2, (0.1, 0.1, 0.4, 0.4))
    see(recorder, 3, (0.0, 0.0, 0.5, 0.5))  # larger, but half out of view
    see(recorder, 4, None, [message(start, 0.3)])
    return start


@pytest.mark.parametrize("publish", [False, True])
@pytest.mark.parametrize("save", [False, True])
def test_the_triggering_and_best_frames_go_only_where_asked(tmp_path, message, publish, save):
    with recording(tmp_path, publish_snapshots=publish, save_snapshots=save) as rig:
        start = visit(rig.recorder, message)
    assert rig.recorder.tap is None
    assert [card_index(decode(jpeg)) for jpeg in rig.published] == ([1, 2] if publish else [])
    found = rig.store.find("porch", start.id)
    saved = {kind: card_index(decode(path.read_bytes())) for kind, path in found.items()}
    assert saved == ({"start": 1, "best": 2} if save else {})
    assert save or not list(tmp_path.iterdir())


@pytest.mark.parametrize(("size", "shape"), [((1920, 1080), (720, 1280)), ((640, 480), (480, 640))])
def test_a_snapshot_is_at_most_1280_wide_and_has_the_box(tmp_path, message, size, shape):
    with recording(tmp_path, publish_snapshots=True) as rig:
        original = see(rig.recorder, 0, MIDDLE, [message()], size)
    image = decode(rig.published[0]).astype(int)
    assert image.shape[:2] == shape
    rows, columns = np.nonzero(image[..., 1] > 170)
    corners = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / (shape[::-1] * 2)
    assert corners == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=0.01)
    assert (original == card(0, size)).all()


def test_an_unwritable_folder_stops_no_publishing(tmp_path, message, caplog):
    (tmp_path / "media").touch()
    with recording(tmp_path / "media", publish_snapshots=True, save_snapshots=True) as rig:
        visit(rig.recorder, message)
    assert len(rig.published) == 2
    assert "cannot save media" in caplog.text


def test_a_stalled_disk_delays_no_picture_and_queues_few(tmp_path, message, caplog):
    thawed, saved = threading.Event(), []
    with recording(tmp_path, publish_snapshots=True, save_snapshots=True) as rig:
        rig.store.save = lambda *job: thawed.wait() and saved.append(job)
        for count in range(2, 42, 2):
            visit(rig.recorder, message)
            wait_until(lambda count=count: len(rig.published) == count)
        thawed.set()
    assert 16 <= len(saved) <= 18
    assert "the disk is too slow" in caplog.text


def record(tmp_path, message, source, script, **settings):
    """`script` maps a frame's number to "start" or the reason of an end. Returns the clips."""
    starts = []
    with (
        recording(tmp_path / "media", source, save_clips=True, **settings) as rig,
        open_source(rig.camera, rig.recorder.tap) as opened,
    ):
        for number, frame in enumerate(opened.frames()):
            messages = []
            if script.get(number) == "start":
                starts.append(message(at_s=frame.time_s - 0.5))
                messages = starts[-1:]
            elif number in script:
                messages = [message(starts[-1], frame.time_s, script[number])]
            rig.recorder.observe(frame, None, messages)
    return [rig.store.find("porch", start.id).get("clip") for start in starts]


REORDERED = {"bf": "2", "b_strategy": "0"}


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"options": REORDERED}),
        ("a.mkv", {"options": REORDERED}),
        ("a.ts", {"options": REORDERED, "times": [900 + index / 10 for index in range(70)]}),
        ("a.avi", {}),
        ("a.h264", {}),
        (
            "a.mp4",
            {
                "codec": "libx265",
                "options": {
                    "x265-params": "keyint=10:scenecut=0:open-gop=0:log-level=none:pools=none",
                    "preset": "ultrafast",
                },
            },
        ),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
    ],
)
def test_a_clip_runs_from_the_pre_roll_until_after_the_end(tmp_path, message, name, how):
    source = write_video(tmp_path / name, 70, size=(96, 64), **how)
    [clip] = record(tmp_path, message, source, {28: "start", 40: "quiet"}, pre_roll_s=1)
    played, whole = play(clip), play(source)
    first = 13 if how.get("codec") == "mjpeg" else 10  # the keyframe at or before 1.3 s
    assert len(played) >= 59 - first
    for index, (time_s, image) in enumerate(played[: 59 - first]):
        assert (image == whole[first + index][1]).all()
        assert time_s - played[0][0] == pytest.approx(index / 10, abs=0.011)


def test_each_event_gets_its_own_clip_and_disarming_ends_it(tmp_path, message):
    source = write_video(tmp_path / "a.mp4", 50)
    script = {6: "start", 12: "quiet", 20: "start", 40: "disarmed"}
    clips = record(tmp_path, message, source, script, pre_roll_s=0)
    spans = [[card_index(image) for _, image in play(clip)] for clip in clips]
    assert [[span[0], span[-1]] for span in spans] == [
        pytest.approx([0, 32], abs=1.5),
        pytest.approx([10, 40], abs=1),
    ]


def test_a_clip_is_turned_as_the_camera_is(tmp_path, message):
    [clip] = record(tmp_path, message, write_video(tmp_path / "a.mp4"), {8: "start"}, rotate=90)
    assert red_corner(read_frames(clip)[0].small) == "top right"


def test_a_clip_plays_wherever_it_is_cut(tmp_path, message):
    [clip] = record(tmp_path, message, write_video(tmp_path / "a.mp4", 50), {8: "start"})
    whole = clip.read_bytes()
    for share in (0.3, 0.5, 0.77, 0.9):
        clip.write_bytes(whole[: int(share * len(whole))])
        assert len(read_frames(clip)) >= 50 * share - 12


def test_a_clip_that_runs_out_of_room_keeps_its_beginning(tmp_path, message, caplog, monkeypatch):
    source = write_video(tmp_path / "a.mp4", 50)

    def usage(path, real=shutil.disk_usage):
        used = sum(file.stat().st_size for file in path.iterdir())
        return real(path)._replace(total=0, free=source.stat().st_size // 2 - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    [clip] = record(tmp_path, message, source, {8: "start"})
    assert 10 <= len(play(clip)) <= 30
    assert "the disk is full; make room" in caplog.text


def test_a_codec_that_mp4_cannot_hold_is_reported(tmp_path, message, caplog):
    source = write_video(tmp_path / "a.asf", codec="wmv2")
    assert record(tmp_path, message, source, {8: "start"}) == [None]
    assert "does not go into MP4" in caplog.text


def test_stamps_that_restart_do_not_break_a_clip(tmp_path, message):
    parts = [
        write_video(
            tmp_path / "a.ts", times=[origin + index / 10 for index in range(10)]
        ).read_bytes()
        for origin in (50, 0)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    [clip] = record(tmp_path, message, tmp_path / "joined.ts", {8: "start"})
    with av.open(str(clip)) as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx(np.arange(20) / 10)


@pytest.mark.parametrize("keyframe_every", [10, 10**6])
def test_the_ring_is_bounded_in_time_and_bytes(monkeypatch, keyframe_every):
    monkeypatch.setattr(ring, "MAX_BYTES", 500_000)
    packets = ring.PacketRing(keep_s=5)
    for index in range(5000):
        keyframe = index % keyframe_every == 0
        packets.add(
            SimpleNamespace(track=1, data=bytes(1000), keyframe=keyframe, time_s=index / 10)
        )
    first, held = packets.read(0)
    assert first + len(held) == 5000
    assert 50 <= len(held) <= (61 if keyframe_every == 10 else 500)
    assert packets.place_of(497) == (4970 if keyframe_every == 10 else 5000)
