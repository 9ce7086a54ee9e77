"""The result of `eval`, as plain data for JSON and as a table."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

import cv2
import msgspec

from edge.measure.evaluation import BASELINE_MEDIAN, Outcome, Trial
from edge.measure.scores import MEASURES, Measures, mean_of

Report = dict[str, Any]

_HEADINGS = ("recall", "specif.", "FPR", "FNR", "PWC", "precis.", "F", "PSNR")
_COLUMN = 9


def build_report(trial: Trial, outcomes: Sequence[Outcome]) -> Report:
    camera = trial.camera
    deployed = {"analysis_width": camera.analysis_width, "analysis_fps": camera.analysis_fps}
    baseline = {"opencv": cv2.__version__, "shadows": "background", "median": BASELINE_MEDIAN}
    return {
        "version": version("edge-motion"),
        "detector": camera.detector,
        "as_deployed": deployed if trial.as_deployed else None,
        "train": _span(trial.train),
        "score": _span(trial.score),
        "footage": {outcome.schedule.footage.name: _usage(outcome) for outcome in outcomes},
        "methods": {
            method: {
                "parameters": (
                    baseline
                    if method in trial.baselines
                    else msgspec.to_builtins(camera.parameters)
                ),
                **_scores(method, outcomes),
            }
            for method in trial.methods
        },
    }


def table_lines(report: Report) -> Iterator[str]:
    width = max(len(name) for name in [*report["footage"], "overall (mean of categories)"]) + 2
    deployed = report["as_deployed"]
    yield f"as deployed: {_pairs(deployed)}" if deployed else "every frame, at its own size"
    for option in ("train", "score"):
        if report[option]:
            yield f"{option}: {report[option]}"
    for name, usage in report["footage"].items():
        yield f"{name:{width}}{_usage_text(usage)}"
    for method, scores in report["methods"].items():
        rows = dict(scores["sequences"])
        if len(rows) > 1:
            rows |= {f"{name} (mean)": row for name, row in scores["categories"].items()}
            rows["overall (mean of categories)"] = scores["overall"]
            rows["mean of sequences"] = scores["mean_of_sequences"]
        yield ""
        yield f"{method}: {_pairs(scores['parameters'])}"
        yield " " * width + "".join(f"{heading:>{_COLUMN}}" for heading in _HEADINGS)
        for name, row in rows.items():
            yield f"{name:{width}}" + "".join(_cell(key, row[key]) for key in MEASURES)


def _span(numbers: range | None) -> str | None:
    return None if numbers is None else f"{numbers.start}:{numbers.stop - 1}:{numbers.step}"


def _usage(outcome: Outcome) -> Report:
    footage, trained, applied, scored = outcome.schedule
    return {
        "size": outcome.size,
        "fps": footage.fps,
        "frames": len(applied),
        "scored": len(scored),
        "scored_while_learning": outcome.scored_while_learning,
        "trained": len(trained),
        "trained_and_scored": len(scored.intersection(trained)),
    }


def _usage_text(usage: Report) -> str:
    text = "{size[0]}x{size[1]}, {frames} frames of a {fps:g} fps source, {scored} scored"
    if usage["scored_while_learning"]:
        text += " ({scored_while_learning} while learning)"
    if usage["trained"]:
        text += ", fitted on {trained}, overlap with scored frames: {trained_and_scored}"
    return text.format(**usage)


def _scores(method: str, outcomes: Sequence[Outcome]) -> Report:
    sequences = {}
    by_category: dict[str, list[Measures]] = {}
    for outcome in outcomes:
        footage, counts = outcome.schedule.footage, outcome.counts[method]
        sequences[footage.name] = {**counts.measures(), **counts._asdict()}
        by_category.setdefault(footage.category, []).append(counts.measures())
    categories = {name: mean_of(rows) for name, rows in by_category.items()}
    return {
        "sequences": sequences,
        "categories": categories,
        "overall": mean_of(categories.values()),
        "mean_of_sequences": mean_of(sequences.values()),
    }


def _pairs(values: Report) -> str:
    return ", ".join(f"{key}={msgspec.json.encode(v).decode()}" for key, v in values.items())


def _cell(key: str, value: float | None) -> str:
    digits = 2 if key == "psnr" else 4
    return ("-" if value is None else f"{value:.{digits}f}").rjust(_COLUMN)
