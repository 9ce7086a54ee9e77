"""`edge-motion eval` on small generated folders."""

import json
import math
import shutil

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.measure.scores import Counts, compare, mean_of

WALL = np.random.default_rng(0).integers(110, 150, (24, 32, 1), np.uint8).repeat(4, 0).repeat(4, 1)
PIXELS = 96 * 128


def make_sequence(folder, truth_shift=0):
    """30 frames at 10 fps. A box crosses in the last ten, of which nine are scored."""
    for name in ("input", "groundtruth"):
        (folder / name).mkdir(parents=True)
    for number in range(1, 31):
        frame, truth = WALL.repeat(3, 2), np.zeros((96, 128), np.uint8)
        if number > 20:
            left = 4 * (number - 20)
            frame[16:32, left : left + 12] = (10, 10, 240)
            truth[16 + truth_shift : 32 + truth_shift, left : left + 12] = 255
        cv2.imwrite(str(folder / f"input/in{number:06}.png"), frame)
        cv2.imwrite(str(folder / f"groundtruth/gt{number:06}.png"), truth)
    (folder / "temporalROI.txt").write_text("22 30")
    (folder / "fps.txt").write_text("10\n")
    return folder


@pytest.fixture
def sequence(tmp_path):
    return make_sequence(tmp_path / "set/yard/box")


def run(*arguments):
    return CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)


def report(*arguments):
    result = run("--json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def row(result, method="fusion"):
    return result["methods"][method]["sequences"]["yard/box"]


def test_labels():
    truth = np.uint8([[255, 255, 0, 0, 50, 50, 85, 85, 170, 170, 0]])
    mask = np.uint8([[255, 0] * 5 + [0]])
    assert compare(mask, truth) == Counts(tp=1, fp=2, fn=1, tn=3)


def test_measures_worked_by_hand():
    assert Counts(tp=6, fp=2, fn=4, tn=88).measures() == pytest.approx(
        {
            "recall": 0.6,
            "specificity": 88 / 90,
            "fpr": 2 / 90,
            "fnr": 0.4,
            "pwc": 6,
            "precision": 0.75,
            "f_measure": 2 * 0.75 * 0.6 / 1.35,
            "psnr": 10 * math.log10(255**2 / (6 * 255**2 / 100)),
        }
    )


def test_finding_nothing_scores_zero_and_nothing_to_find_is_left_out():
    blind, empty = Counts(fn=5, tn=5).measures(), Counts(tn=10).measures()
    assert blind["precision"] == blind["f_measure"] == 0
    assert empty["f_measure"] is empty["psnr"] is None
    assert mean_of([blind, empty, Counts(tp=1).measures()])["f_measure"] == 0.5


def test_a_set_is_averaged_by_category(sequence):
    whole = sequence.parents[1]
    make_sequence(whole / "yard/askew", 4)
    make_sequence(whole / "hall/wrong", 12)
    scores = report(whole, sequence)["methods"]["fusion"]
    f = {name: measures["f_measure"] for name, measures in scores["sequences"].items()}
    assert f["yard/box"] > 0.9 > f["yard/askew"] > 0.5 > f["hall/wrong"]
    yard = (f["yard/box"] + f["yard/askew"]) / 2
    assert scores["categories"]["yard"]["f_measure"] == pytest.approx(yard)
    assert scores["overall"]["f_measure"] == pytest.approx((yard + f["hall/wrong"]) / 2)
    assert scores["mean_of_sequences"]["f_measure"] == pytest.approx(sum(f.values()) / 3)
    assert f"{scores['overall']['f_measure']:.4f}" in run(whole).stdout


def test_both_regions_of_interest(sequence):
    assert sum(row(report(sequence))[key] for key in Counts._fields) == 9 * PIXELS
    region = np.zeros((96, 128), np.uint8)
    region[:24] = 255
    cv2.imwrite(str(sequence / "ROI.bmp"), region)
    counts = row(report(sequence))
    assert sum(counts[key] for key in Counts._fields) == 9 * PIXELS // 4
    assert counts["tp"] + counts["fn"] == 9 * 8 * 12


def test_saved_masks_are_the_scored_ones(sequence, tmp_path):
    result = report(sequence, "--baseline", "mog2", "--baseline", "KNN", "--masks", tmp_path / "m")
    for method in ("fusion", "mog2", "knn"):
        paths = sorted((tmp_path / "m" / method / "yard/box").iterdir())
        assert (len(paths), paths[0].name) == (30, "bin000001.png")
        marked = sum(np.count_nonzero(cv2.imread(str(path), 0)) for path in paths[21:])
        assert marked == row(result, method)["tp"] + row(result, method)["fp"] > 0


@pytest.mark.parametrize(("score", "scored", "overlap"), [("1:30", 9, 4), ("2:30:2", 5, 0)])
def test_training_and_its_overlap_are_stated(sequence, score, scored, overlap):
    arguments = (sequence, "--train", "1:30:2", "--score", score)
    usage = report(*arguments)["footage"]["yard/box"]
    assert (usage["trained"], usage["scored"], usage["trained_and_scored"]) == (15, scored, overlap)
    assert f"overlap with scored frames: {overlap}" in run(*arguments).stdout


def test_a_fitted_detector_does_not_learn_first(sequence):
    (sequence / "temporalROI.txt").unlink()
    usages = [report(sequence, *more)["footage"]["yard/box"] for more in ((), ("--train", "1:9"))]
    assert [usage["scored_while_learning"] for usage in usages] == [9, 0]


def test_as_deployed_shrinks_and_thins(sequence):
    settings = ("--set", "analysis_width=96", "--set", "analysis_fps=5", "--baseline", "mog2")
    result = report(sequence, "--as-deployed", *settings)
    usage = result["footage"]["yard/box"]
    assert (usage["size"], usage["frames"]) == ([96, 72], 15)
    assert row(result)["tp"] + row(result)["fn"] == usage["scored"] * 16 * 12
    assert row(result)["f_measure"] > 0.6


def test_the_parameters_in_force_are_stated(sequence, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('[cameras.a]\nsource = "picamera"\nfusion.absorb_s = 9')
    arguments = (sequence, "--config", config, "--set", "fusion.adapt_s=2")
    assert "min_deviation=6.75, adapt_s=2.0, absorb_s=9.0" in run(*arguments).stdout
    assert list(report(sequence, "--detector", "cpb")["methods"]) == ["cpb"]


def test_files_as_people_save_them(sequence):
    clean = report(sequence)
    (sequence / "temporalROI.txt").unlink()
    (sequence / "TemporalRoi.TXT").write_bytes(b"\xef\xbb\xbf22\r\n30\r\n")
    for number, path in enumerate(sorted((sequence / "input").iterdir()), 1):
        path.rename(path.with_name(f"cam2_{number}.PNG"))
    for litter in ("._cam2_1.PNG", "Thumbs.db"):
        (sequence / "input" / litter).write_text("x")
    (sequence / "input").rename(sequence / "Input")
    assert report(sequence) == clean


def write(name, text):
    return lambda folder: (folder / name).write_text(text)


def draw(name, image):
    return lambda folder: cv2.imwrite(str(folder / name), image.astype(np.uint8))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "cannot read"),
        (lambda folder: shutil.rmtree(folder / "groundtruth"), "groundtruth"),
        (write("input/in000007.png", ""), "in000007.png as an image"),
        (write("input/in7.jpg", ""), "one number"),
        (write("temporalROI.txt", "22"), "first and last"),
        (write("temporalROI.txt", "40 50"), "no frame to score"),
        (write("fps.txt", "nan"), "frame rate"),
        (draw("input/in000009.png", np.zeros((8, 8))), "must be 128x96"),
        (draw("groundtruth/gt000025.png", np.zeros((8, 8))), "must be 128x96"),
        (draw("groundtruth/gt000025.png", np.ones((96, 128))), "not a CDnet mask"),
    ],
)
def test_bad_footage_gets_one_line(sequence, damage, cause):
    damage(sequence)
    result = run(sequence)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert cause in result.output


@pytest.mark.parametrize(
    "flag", ["--train=5", "--train=9:1", "--train=1:9:0", "--train=50:60", "--score=1:5"]
)
def test_bad_frame_numbers_are_a_usage_error(sequence, flag):
    result = run(sequence, flag)
    assert result.exit_code == 2
    assert flag.split("=")[0] in result.output
