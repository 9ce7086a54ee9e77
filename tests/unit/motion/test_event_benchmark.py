from click.testing import CliRunner

from bench.events import main
from edge.scenes import make_scene, write_clip


def test_a_folder_of_labelled_clips_gives_a_table(tmp_path):
    write_clip(make_scene("demo", size=(160, 120), fps=5), tmp_path / "porch.mp4")
    unlabelled = CliRunner().invoke(main, [str(tmp_path)])
    assert unlabelled.exit_code == 2
    assert "porch.json must list the visits" in unlabelled.output

    (tmp_path / "porch.json").write_text('{"visits": [[6, 10.5]]}')
    lines = CliRunner().invoke(main, [str(tmp_path)]).output.splitlines()
    assert lines[0] == "| scene | fusion | stcs-ldp | cpb | MOG2 |"
    assert lines[2].startswith("| porch | 1/1 | 1/1 | 1/1 | ")
