from itertools import islice

import av
import numpy as np
import pytest

from edge.errors import ConfigError
from edge.scenes import SCENES, make_scene, write_clip
from edge.scenes.scoring import Spell, score


def last_picture(name, seed):
    *_, (_, image) = make_scene(name, seed, (96, 54), fps=0.5).frames()
    return image


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_depends_on_its_seed_alone(name):
    image = last_picture(name, 1)
    assert (image.shape, image.dtype) == ((54, 96, 3), np.uint8)
    assert np.array_equal(image, last_picture(name, 1))
    assert not np.array_equal(image, last_picture(name, 2))


def test_an_unknown_scene_lists_the_known_ones():
    with pytest.raises(ConfigError, match="choose from demo, busy"):
        make_scene("dmeo")


def test_a_clip_shows_the_scene_at_its_times(tmp_path):
    scene = make_scene("demo", size=(160, 120), fps=2.5)
    write_clip(scene, tmp_path / "demo.mp4")
    with av.open(str(tmp_path / "demo.mp4")) as clip:
        pairs = list(zip(clip.decode(video=0), scene.frames(), strict=True))
    for frame, (time_s, image) in islice(pairs, 0, None, 5):
        assert frame.time == pytest.approx(time_s)
        assert np.abs(frame.to_ndarray(format="bgr24") - image.astype(int)).mean() < 8


@pytest.mark.parametrize(
    ("spells", "visit", "expected"),
    [
        ([(10, 10.5, 15)], (10, 15), ([0.5], 0, 0)),
        ([], (10, 15), ([], 1, 0)),
        ([(10, 12, 15)], (10, 15), ([], 1, 0)),  # late
        ([(10, 10.5, 11)], (10, 15), ([], 1, 0)),  # gives up
        ([(10, 10.5, 18)], (10, 15), ([0.5], 0, 1)),  # overstays
        ([(10, 10.5, 13), (14, 14.5, 15)], (10, 15), ([0.5], 0, 1)),  # repeats
        ([(10, 10.5, 13), (30, 30.5, 35)], (10, 40), ([0.5], 0, 0)),  # a long visit may split
        ([(2, 3, 4)], (10, 15), ([], 1, 1)),
    ],
)
def test_scoring(spells, visit, expected):
    assert score([Spell(*spell) for spell in spells], [visit]) == expected
