import struct

import cv2
import numpy as np
import pytest

from edge.errors import SourceError
from edge.sources.shrink import picture_from_image
from tests.support.video import card, card_index, read_frames, red_corner


def save(path, image):
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())


def test_natural_order_whatever_the_case_and_company(tmp_path):
    for index, name in enumerate(["in2.JPG", "IN9.png", "in10.jpeg", "in011.bmp", "in100.jpg"]):
        save(tmp_path / name, card(index))
    for stray in ("Thumbs.db", "._in2.JPG", "notes.txt"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.jpg").mkdir()
    frames = read_frames(tmp_path)
    assert [card_index(frame.small.y) for frame in frames] == [0, 1, 2, 3, 4]
    assert [frame.time_s for frame in frames] == [0, 0.1, 0.2, 0.3, 0.4]


def test_fps_sets_the_times(tmp_path):
    for index in range(7):
        save(tmp_path / f"{index}.png", card(index))
    assert [frame.time_s for frame in read_frames(tmp_path, fps=0.5)][:3] == [0, 2, 4]
    assert [card_index(frame.small.y) for frame in read_frames(tmp_path, fps=30)] == [0, 2, 5]


def test_exif_turns_the_picture(tmp_path):
    jpeg = cv2.imencode(".jpg", card())[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIH2xI", 8, 1, 0x112, 3, 1, 6, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
    (tmp_path / "1.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    [frame] = read_frames(tmp_path)
    assert frame.full().shape == (320, 240, 3)
    assert red_corner(frame.small) == "top right"


def test_grey_deep_and_transparent_images_give_the_same_levels(tmp_path):
    save(tmp_path / "1.png", card(7)[..., 0])
    save(tmp_path / "2.png", card(7).astype(np.uint16) * 257)
    save(tmp_path / "3.png", cv2.cvtColor(card(7), cv2.COLOR_BGR2BGRA))
    assert [card_index(frame.small.y) for frame in read_frames(tmp_path)] == [7, 7, 7]


def test_a_damaged_image_is_named_and_left_out(tmp_path, caplog):
    (tmp_path / "0.jpg").write_bytes(b"")
    save(tmp_path / "1.jpg", card())
    save(tmp_path / "2.jpg", card())
    (tmp_path / "3.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:1200])
    frames = read_frames(tmp_path)
    assert [(frame.time_s, frame.stuck) for frame in frames] == [(0.1, False), (0.2, True)]
    assert "0.jpg is damaged" in caplog.text


def test_a_folder_without_images_says_so(tmp_path):
    (tmp_path / "a.mp4").touch()
    with pytest.raises(SourceError, match="no readable image; give a folder of"):
        read_frames(tmp_path)


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ((1280, 720), (90, 160)),
        ((161, 121), (120, 160)),
        ((101, 75), (74, 100)),
        ((3, 1), (16, 16)),
    ],
)
def test_small_pictures_are_even_and_keep_proportions(size, shape):
    y, u, v = picture_from_image(card(0, size), 160)
    assert y.shape == shape
    assert u.shape == v.shape == (shape[0] // 2, shape[1] // 2)
