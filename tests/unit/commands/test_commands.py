import json
import shutil
import subprocess
import sys

import av
import pytest
from click.testing import CliRunner

import edge
from edge.cli import main
from edge.errors import ConfigError
from edge.scenes import make_scene, write_clip
from tests.support.daemon import edge_motion

BEGINS, ENDS = make_scene("demo").visits[0]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "porch.mp4"
    write_clip(make_scene("demo", size=(320, 240)), path)
    return path


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_scan_gives_the_same_event_in_python_and_json(clip):
    (event,) = edge.scan(clip)
    line = json.loads(invoke("scan", "--json", clip).stdout)
    assert BEGINS - 0.2 <= event.start_s <= event.fired_s <= BEGINS + 1
    assert event.end_s == pytest.approx(ENDS, abs=0.5)
    assert (line["fired_s"], line["end_s"], line["clip"]) == (event.fired_s, event.end_s, str(clip))
    assert (line["event_type"], line["camera"], line["seq"]) == ("end", "camera", 2)


def test_scan_takes_a_cameras_keys(clip):
    sky = {"sky": {"points": [[0, 0], [1, 0], [1, 0.2], [0, 0.2]]}}
    assert list(edge.scan(clip, zones=sky)) == []
    with pytest.raises(ConfigError, match="did you mean sensitivity"):
        edge.scan(clip, sensitivty=3)


def test_scan_walks_a_folder_and_goes_on_past_a_bad_clip(clip, tmp_path):
    (tmp_path / "monday").mkdir()
    shutil.copy(clip, tmp_path / "monday/GATE.MP4")
    for name in ("broken.mp4", "._GATE.MP4", "notes.txt"):
        (tmp_path / name).write_text("no video")
    result = invoke("scan", tmp_path)
    assert result.exit_code == 1
    assert "broken.mp4" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert "GATE.MP4: 1 event" in result.stdout
    assert "0:00:06." in result.stdout


def test_an_annotated_video_marks_the_visit_and_overwrites_nothing(clip, tmp_path):
    (tmp_path / "porch.annotated.mp4").write_text("mine")
    assert invoke("scan", clip, "--annotate", tmp_path).exit_code == 0
    assert (tmp_path / "porch.annotated.mp4").read_text() == "mine"
    with av.open(tmp_path / "porch-2.annotated.mp4") as video:
        corners = {f.time: f.to_ndarray(format="bgr24")[:40, :140] for f in video.decode(video=0)}
    marked = [t for t, c in corners.items() if ((c[..., 2] > 200) & (c[..., 0] < 110)).sum() > 100]
    assert len(corners) == 140
    assert BEGINS <= marked[0] <= BEGINS + 1


def test_bench_reports_each_input_beside_mog2():
    report = json.loads(invoke("bench", "--json", "--size", "64x48", "--detector", "fusion").stdout)
    rows = {(row["detector"], row["input"]): row for row in report["results"]}
    assert len(rows) == 5
    ours, peer = rows["fusion", "bgr"], rows["mog2", "bgr"]
    assert ours["ratio_to_mog2"] == pytest.approx(ours["fps"] / peer["fps"], abs=0.06)
    assert ours["p99_ms"] >= ours["median_ms"] > 0
    assert report["device"]["versions"]["av"] == av.__version__


def test_bench_times_the_stages_of_a_source(clip):
    result = invoke("bench", "--json", "--source", clip, "--set", "analysis_fps=5")
    cost = json.loads(result.stdout)["source"]
    assert cost["size"] == [320, 240]
    assert (cost["fps"], cost["analysed_fps"]) == pytest.approx((10, 5), abs=0.2)
    assert list(cost["ms_per_frame"]) == ["capture", "decode", "shrink", "analysis"]
    rates = [row["max_fps"] for row in cost["one_core_holds"]]
    assert rates == sorted(rates, reverse=True)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["run"], 2, "--source or --config"),
        (["run", "--source", "absent.mp4"], 1, "absent.mp4"),
        (["run", "--config", "absent.toml"], 2, "absent.toml"),
        (["scan", "a.mp4", "--detector", "cbp"], 2, "did you mean cpb"),
        (["scan", "a.mp4", "--set", "sensitivity=0"], 2, "from 1 to 100"),
    ],
)
def test_a_fault_is_one_line(tmp_path, arguments, status, words):
    result = edge_motion(*arguments, cwd=tmp_path, env={"STATE_DIRECTORY": str(tmp_path)})
    assert result.returncode == status
    assert words in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "edge", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "cv2", "av", "msgspec", "paho"}


def test_the_demo_shows_the_visitor_and_not_the_light():
    result = edge_motion("demo")
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    start, end = (json.loads(line.split(" ", 1)[1]) for line in lines if "/event " in line)
    assert BEGINS <= start["fired_s"] < end["end_s"] <= ENDS + 0.5
    assert lines[-1] == "edge-motion/demo/status offline"
