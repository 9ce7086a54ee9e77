import pytest
from click.testing import CliRunner

from bench import cues, events
from bench.visits import Label, score_events
from edge.rules.step import Event
from edge.scenes import make_scene, write_clip


def test_a_folder_of_labelled_clips_gives_tables(tmp_path):
    write_clip(make_scene("demo", size=(160, 120), fps=5), tmp_path / "porch.mp4")
    unlabelled = CliRunner().invoke(events.main, [str(tmp_path)])
    assert unlabelled.exit_code == 2
    assert "porch.json must list the visits" in unlabelled.output

    (tmp_path / "porch.json").write_text('{"visits": [[6, 10.5]]}')
    lines = CliRunner().invoke(events.main, [str(tmp_path)]).output.splitlines()
    assert lines[2] == "| fusion | 1/1 | 1 | 100% | 0 | 0.0% |"
    assert lines[-1].startswith("| MOG2 | 1/1 |")
    lines = CliRunner().invoke(cues.main, [str(tmp_path)]).output.splitlines()
    assert lines[2] == "| everything | 1/1 | 1 | 100% | 0 | 0.0% |"
    assert lines[3].startswith("| no mask |")


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(11, 30)], (1, 1, 1, 0, 0)),
        ([], (0, 0, 0, 0, 0)),
        ([(21, 30)], (1, 0, 0.5, 0, 0)),
        ([(11, 16)], (1, 1, 0.5, 0, 0)),
        ([(11, 30), (50, 52)], (1, 1, 1, 1, 7)),
        ([(11, 30), (81, 82)], (1, 1, 1, 0, 0)),  # in the unscored span
    ],
)
def test_scores(spans, expected):
    ends = [Event("end", "quiet", fired, fired, end, (), (0, 0, 1, 1), 1) for fired, end in spans]
    score = score_events(ends, Label([(10, 30)], [(80, 85)], 2), 100, 5)
    measured = score.found, score.prompt, score.covered, score.false, score.idle_on_s
    assert measured == pytest.approx(expected, abs=0.06)
