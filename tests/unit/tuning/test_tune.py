import json
import shutil

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import edge
from edge.cli import main
from edge.config.load import load_config
from edge.config.model import Camera
from edge.measure.tuning import examples
from edge.measure.tuning.remedies import _ignoring
from edge.replay import replay
from edge.scenes.actors import across, animal, walker
from tests.support.road import write_road_clip, write_scene

CONFIG = '# the front\n[cameras.porch]\nsource = "picamera"  # upstairs\n'
SMALL = {"size": (160, 120), "seconds": 7}


def tune(folder, *flags):
    return CliRunner().invoke(main, ["tune", *map(str, (folder / "yes", folder / "no", *flags))])


def tuned(folder, *flags):
    result = tune(folder, "--json", *flags)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout.splitlines()[0])


def crossing(actor, y, size):
    return actor(across((3, 6.5), y), size)


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    folder = tmp_path_factory.mktemp("road")
    for seed in range(5):
        write_road_clip(folder / "yes" / f"{seed}.mp4", seed, visited=True)
        write_road_clip(folder / "no" / f"{seed}.MP4", 10 + seed, visited=False)
    return folder


@pytest.fixture(scope="module")
def cats(tmp_path_factory):
    """The cats walk where the visitors do."""
    folder = tmp_path_factory.mktemp("cats")
    for n in range(2):
        write_scene(folder / "yes" / f"{n}.mp4", crossing(walker, 0.8 + n / 50, 0.34), **SMALL)
        write_scene(folder / "no" / f"{n}.mp4", crossing(animal, 0.7 - n / 20, 0.06), **SMALL)
    return folder


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.toml").write_text(CONFIG)
    return tmp_path / "config.toml"


def test_a_busy_road_is_ignored_and_every_visit_kept(road, config, tmp_path):
    result = tuned(road, "--config", config, "--write")
    assert result["scores"]["before"]["false_events"] >= 5
    for column in ("after", "held_out"):
        assert result["scores"][column] == {"wanted": 5, "caught": 5, "false_events": 0}
    assert list(result["proposal"]) == ["ignore.tuned_1.points"]
    assert config.read_text().startswith(CONFIG)

    # On clips that tune never saw, the one event is the visitor's and not a car's.
    for seed in range(20, 24):
        visit = write_road_clip(tmp_path / "new.mp4", seed, visited=seed % 2)
        camera = replace(load_config(config).cameras["porch"], source=str(tmp_path / "new.mp4"))
        starts = [e for _, step in replay(camera) for e in step.events if e.event_type == "start"]
        assert len(starts) == seed % 2
        assert all(visit[0] <= start.start_s <= visit[0] + 1.5 for start in starts)


def test_cats_get_a_size_limit_and_not_an_ignored_lawn(cats):
    result = tuned(cats)
    assert list(result["proposal"]) == ["min_area"]
    assert result["scores"]["held_out"] == {"wanted": 2, "caught": 2, "false_events": 0}


def test_something_large_on_the_visitors_path_gets_an_upper_limit(cats, tmp_path):
    shutil.copytree(cats / "yes", tmp_path / "yes")
    for n in range(2):
        sheet = animal([(3, 0.25, 0.65), (7, 0.75, 0.65)], 0.4 + n / 20)
        write_scene(tmp_path / "no" / f"{n}.mp4", sheet, **SMALL)
    result = tuned(tmp_path)
    assert list(result["proposal"]) == ["max_area"]
    assert result["scores"]["held_out"] == {"wanted": 2, "caught": 2, "false_events": 0}


def test_it_is_repeatable_and_writes_only_when_asked(cats, config):
    first, second = (tune(cats, "--config", config).output for _ in range(2))
    assert first == second and "1 false" in first and "Nothing was saved" in first
    assert config.read_text() == CONFIG
    tune(cats, "--config", config, "--write")
    assert "get every clip right" in tune(cats, "--config", config).output


def test_each_clip_is_decoded_once_and_counted_as_scan_counts(cats, monkeypatch):
    opened, open_source = [], examples.open_source
    monkeypatch.setattr(examples, "open_source", lambda c: opened.append(c) or open_source(c))
    result = tuned(cats)
    assert len(opened) == 4
    for row in result["clips"]:
        assert row["before"] == len(list(edge.scan(row["clip"]))) == 1
        assert row["after"] == len(list(edge.scan(row["clip"], **result["proposal"])))


def test_deaf_settings_are_opened_up(tmp_path):
    for n in range(2):
        write_scene(tmp_path / "yes" / f"{n}.mp4", crossing(animal, 0.7 + n / 20, 0.025), **SMALL)
        write_scene(tmp_path / "no" / f"{n}.mp4", **SMALL)
    result = tuned(tmp_path, "--set", "sensitivity=1", "--set", "min_area=0.2")
    assert (result["scores"]["before"]["caught"], result["scores"]["after"]["caught"]) == (0, 2)
    assert result["proposal"]["sensitivity"] > 1 and result["proposal"]["min_area"] == 0


def test_what_only_one_clip_shows_is_still_false_when_held_out(cats, tmp_path):
    shutil.copytree(cats / "yes", tmp_path / "yes")
    write_scene(tmp_path / "no" / "bird.mp4", crossing(animal, 0.1, 0.06), **SMALL)
    write_scene(tmp_path / "no" / "quiet.mp4", **SMALL)
    bird = tuned(tmp_path)["clips"][2]
    assert (bird["before"], bird["after"], bird["held_out"]) == (1, 0, 1)


def test_no_visit_is_given_up_to_silence_a_misfiled_clip(cats, tmp_path):
    for name in ("yes", "no"):
        shutil.copytree(cats / "yes", tmp_path / name)
    result = tuned(tmp_path)
    assert result["scores"]["after"] == {"wanted": 2, "caught": 2, "false_events": 2}
    assert result["proposal"] == {}


@pytest.mark.parametrize(
    ("spoil", "status", "message"),
    [
        (lambda no: (no / "0.mp4").unlink(), 2, "must hold 2 to 1000 clips, not 1"),
        (lambda no: (no / "same.mp4").symlink_to(no / "../yes/0.mp4"), 2, "given twice"),
        (lambda no: (no / "0.mp4").write_text("no video"), 1, "0.mp4"),
        (lambda no: write_scene(no / "0.mp4", seconds=1, size=(120, 160)), 2, "another shape"),
    ],
)
def test_bad_examples_get_one_line(cats, tmp_path, spoil, status, message):
    shutil.copytree(cats, tmp_path, dirs_exist_ok=True)
    spoil(tmp_path / "no")
    result = tune(tmp_path)
    assert result.exit_code == status
    assert message in result.output and result.output.count("\n") == 1


def test_it_refuses_before_searching(cats, monkeypatch):
    assert "add --config" in tune(cats, "--write").output
    monkeypatch.setattr(examples, "MAX_STORED_BYTES", 100_000)
    assert "too long in all" in tune(cats).output


def test_area_upon_area_never_blinds_the_camera():
    camera = Camera(source="0")
    for top in (0, 10, 20):
        cells = np.zeros((examples.ROWS, examples.COLUMNS), bool)
        cells[top : top + 7] = True
        camera = _ignoring(camera, cells)
    assert list(camera.ignore) == ["tuned_1"]


@pytest.mark.parametrize("seed", range(20))
def test_an_ignore_area_covers_its_cells(seed):
    rng = np.random.default_rng(seed)
    cells = np.zeros((examples.ROWS, examples.COLUMNS), bool)
    for row, column, height, width in rng.integers((0, 0, 1, 1), (30, 40, 6, 12), (4, 4)):
        cells[row : row + height, column : column + width] = True
    areas = _ignoring(Camera(source="0"), cells).ignore.values()
    outlines = [np.array(area.points, np.float32) for area in areas]
    assert all(
        len(outline) >= 3 and 0 <= outline.min() <= outline.max() <= 1 for outline in outlines
    )
    for row, column in np.argwhere(cells):
        centre = ((column + 0.5) / examples.COLUMNS, (row + 0.5) / examples.ROWS)
        assert any(cv2.pointPolygonTest(outline, centre, False) > 0 for outline in outlines)
