import gc
import io
import wave
import weakref
from fractions import Fraction

import numpy as np
import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.sources import open_source
from edge.sources.shrink import picture_from_image
from edge.sources.timing import Thinner
from tests.support.video import card, card_index, read_frames, red_corner, write_video


def times(frames):
    return [round(frame.time_s, 3) for frame in frames]


def indices(frames):
    return [card_index(frame.small.y) for frame in frames]


def full_range(stream):
    stream.codec_context.color_range = 2


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "clip.mp4")


def test_describes_itself(clip):
    with open_source(Camera(source=str(clip))) as source:
        assert (source.live, source.size, source.fps) == (False, (320, 240), 10)
        assert source.duration_s == pytest.approx(2, abs=0.11)
        frames = list(source.frames())
    assert indices(frames) == list(range(20))
    assert times(frames) == [index / 10 for index in range(20)]
    # The pictures outlive the file.
    assert np.abs(frames[3].full().astype(int) - card(3)).mean() < 3


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("plain.mp4", {}),
        ("10 bit.mp4", {"pixels": "yuv420p10le"}),
        ("10 bit full.mp4", {"pixels": "yuv420p10le", "prepare": full_range}),
        ("422.mov", {"pixels": "yuv422p"}),
        ("odd.mkv", {"pixels": "yuv444p", "size": (321, 241)}),
        ("odd 420.mkv", {"codec": "ffv1", "size": (323, 243)}),
        ("padded.mp4", {"size": (650, 488)}),
        ("full.mp4", {"prepare": full_range}),
        ("motion jpeg.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("packed.nut", {"codec": "rawvideo", "pixels": "yuyv422"}),
        ("rgb.mov", {"codec": "png", "pixels": "rgb24"}),
        ("late.ts", {"times": [1000 + index / 10 for index in range(5)]}),
        ("bare.h264", {}),
        ("interlaced.mp4", {"options": {"flags": "+ildct+ilme"}}),
        ("interlaced 10 bit.mp4", {"pixels": "yuv422p10le", "options": {"flags": "+ildct+ilme"}}),
        ("reordered.avi", {"options": {"bf": "2", "b_strategy": "0"}}),
        ("12:30 100%d done?#.MP4", {"format": "mp4"}),
        ("concat:ünï.mp4", {}),
    ],
)
def test_every_way_of_saving_gives_the_same_frames(tmp_path, monkeypatch, name, how):
    monkeypatch.chdir(tmp_path)
    frames = read_frames(write_video(name, 5, **how))
    assert indices(frames) == [0, 1, 2, 3, 4]
    assert times(frames) == [0, 0.1, 0.2, 0.3, 0.4]
    for plane, expected in zip(frames[2].small, picture_from_image(card(2), 160), strict=True):
        assert np.abs(plane.astype(int) - expected).mean() < 2
    assert np.abs(frames[2].full().astype(int) - card(2, how.get("size", (320, 240)))).mean() < 4


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize(
    "tags",
    [
        "colorprim=bt2020:transfer=arib-std-b67:colormatrix=bt2020nc",
        "colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020c",
        "colormatrix=YCgCo:transfer=log100",
        "colormatrix=GBR",
    ],
)
def test_no_colour_tag_stops_a_picture(tmp_path, pixels, tags):
    path = write_video(tmp_path / "a.h264", 2, pixels=pixels, options={"x264-params": tags})
    frames = read_frames(path)
    assert indices(frames) == [0, 1]
    assert card_index(frames[1].full()) == pytest.approx(1, abs=1)


def test_a_gif_plays(tmp_path):
    frames = read_frames(write_video(tmp_path / "a.gif", 3, codec="gif", pixels="rgb8"))
    assert times(frames) == [0, 0.1, 0.2]
    assert red_corner(frames[2].small) == red_corner(frames[2].full()) == "top left"


def test_fps_sets_the_rate_only_of_video_that_has_no_times(tmp_path, clip):
    assert times(read_frames(write_video(tmp_path / "a.h264", 3), fps=2)) == [0, 0.5, 1]
    assert times(read_frames(clip, fps=2))[:3] == [0, 0.1, 0.2]


def test_grey_video_has_neutral_chroma(tmp_path):
    frames = read_frames(write_video(tmp_path / "grey.mkv", 3, codec="ffv1", pixels="gray"))
    assert indices(frames) == [0, 1, 2]
    assert (frames[0].small.u == 128).all() and (frames[0].small.v == 128).all()


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    def wide(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    [frame] = read_frames(write_video(tmp_path / "dvr.mp4", 1, size=(160, 180), prepare=wide))
    assert frame.small.y.shape == (104, 184)
    assert frame.full().shape == (180, 320, 3)


@pytest.mark.parametrize(
    ("stored", "settings", "corner", "upright"),
    [
        ((0,), {"rotate": 90}, "top right", True),
        ((0,), {"rotate": 180}, "bottom right", False),
        ((0,), {"rotate": 270}, "bottom left", True),
        ((0,), {"flip": "horizontal"}, "top right", False),
        ((0,), {"flip": "vertical"}, "bottom left", False),
        ((0,), {"flip": "both"}, "bottom right", False),
        ((0,), {"rotate": 90, "flip": "vertical"}, "bottom right", True),
        ((-90,), {}, "top right", True),
        ((90,), {}, "bottom left", True),
        ((180,), {}, "bottom right", False),
        ((0, True), {}, "top right", False),
        ((-90,), {"rotate": 270}, "top left", False),
    ],
)
def test_turns_and_mirrors(tmp_path, stored, settings, corner, upright):
    path = write_video(tmp_path / "a.mp4", 1, prepare=lambda s: s.set_display_rotation(*stored))
    with open_source(Camera(source=str(path), **settings)) as source:
        assert source.size == ((240, 320) if upright else (320, 240))
        [frame] = source.frames()
    assert frame.small.y.shape == ((160, 120) if upright else (120, 160))
    assert frame.full().shape[:2] == source.size[::-1]
    assert red_corner(frame.small) == red_corner(frame.full()) == corner


def test_variable_rate_keeps_true_times(tmp_path):
    stamps = [0, 0.02, 0.04, 0.1, 0.12, 0.5, 3.5, 3.52, 3.6]
    frames = read_frames(write_video(tmp_path / "phone.mp4", fps=50, times=stamps))
    assert {0, 0.1, 0.5, 3.5, 3.6} <= set(times(frames))
    assert times(frames) == [stamps[index] for index in indices(frames)]


@pytest.mark.parametrize("fps", [15, 25, 30, 60])
@pytest.mark.parametrize("codec", ["libx264", "mjpeg"])
def test_sparing_the_decoder_changes_no_frame(tmp_path, monkeypatch, fps, codec):
    how = (
        {"options": {"bf": "3", "b_strategy": "0"}}
        if codec == "libx264"
        else {"pixels": "yuvj420p"}
    )
    path = write_video(tmp_path / "a.mkv", 3 * fps, fps=fps, size=(64, 48), codec=codec, **how)
    taken, take = [], Thinner.take
    monkeypatch.setattr(Thinner, "take", lambda self, at: taken.append(at) or take(self, at))
    spared = read_frames(path)
    assert len(taken) < 3 * fps
    monkeypatch.setattr(Thinner, "needs", lambda self, at: True)
    whole = read_frames(path)
    assert times(spared) == times(whole)
    assert len(whole) in (30, 31)
    assert all((a.small.y == b.small.y).all() for a, b in zip(spared, whole, strict=True))


def test_joined_recordings_of_two_sizes_run_on(tmp_path):
    parts = [
        write_video(io.BytesIO(), 5, size=s, format="mpegts") for s in [(320, 240), (320, 180)]
    ]
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(part.getvalue() for part in parts))
    frames = read_frames(path)
    assert times(frames) == [index / 10 for index in range(10)]
    assert [frame.small.y.shape for frame in frames] == [(120, 160)] * 5 + [(104, 184)] * 5


def test_a_title_in_another_encoding_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.avi", 2, prepare=lambda s: s.metadata.update(title="cafe"))
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(read_frames(path)) == 2


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_file_gives_what_it_has_and_says_so(tmp_path, caplog, name, options):
    path = write_video(tmp_path / name, 100, container_options=options)
    assert len(read_frames(path)) == 100
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 30 < len(read_frames(path)) < 60
    assert "the video stops at" in caplog.text


def test_only_a_repeat_that_lasts_past_a_keyframe_is_stuck(tmp_path):
    still = [np.full((240, 320, 3), 100, np.uint8)] * 15
    frames = read_frames(write_video(tmp_path / "still.mp4", 15, images=still))
    assert [frame.stuck for frame in frames] == [False] * 10 + [True] * 5


def test_damage_anywhere_gives_frames_or_one_line(tmp_path):
    for name in ("a.mp4", "a.mkv", "a.ts", "a.avi"):
        path = write_video(tmp_path / name, 12, size=(64, 48))
        whole = np.fromfile(path, np.uint8)
        for seed in range(40):
            rng, damaged = np.random.default_rng(seed), whole.copy()
            damaged[rng.integers(0, whole.size, 12)] = rng.integers(0, 256, 12)
            damaged[: rng.integers(whole.size // 2, whole.size * 2)].tofile(path)
            try:
                stamps = [frame.time_s for frame in read_frames(path)]
                assert stamps and stamps == sorted(set(stamps))
            except SourceError as error:
                assert "\n" not in str(error) and "; " in str(error)


def write_sound(path):
    with wave.open(str(path), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.mp4", lambda path: None, "no such file; check the path"),
        ("a.mp4", lambda path: path.write_bytes(b""), "not a video; check"),
        ("a.mp4", lambda path: path.write_text("<html>404</html>"), "not a video; check"),
        ("a.txt", lambda path: path.write_text("notes\n" * 500), "not a video; check"),
        (
            "a.mp4",
            lambda path: path.write_bytes(write_video(path).read_bytes()[:3000]),
            "cut short",
        ),
        ("a.wav", write_sound, "holds no video; choose"),
    ],
)
def test_a_bad_file_gets_its_cause_and_remedy(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(SourceError, match=f"{name}: .*{message}"):
        read_frames(tmp_path / name)


def test_closing_frees_the_decoder_without_the_garbage_collector(clip):
    gc.disable()
    try:
        with open_source(Camera(source=str(clip)), lambda packet: None) as source:
            next(source.frames())
        closed = weakref.ref(source)
        del source
        assert closed() is None
    finally:
        gc.enable()


def test_laps_name_each_stage_in_turn(clip):
    laps = []
    with open_source(Camera(source=str(clip))) as source:
        list(source.frames(laps.append))
    assert laps[1:7] == ["capture", "decode", "shrink"] * 2
