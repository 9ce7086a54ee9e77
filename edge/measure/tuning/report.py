"""A tuning run's result, for people and for programs."""

from collections.abc import Iterator, Sequence
from typing import Any

import click
import msgspec

from edge.config.model import Camera
from edge.measure.tuning.remedies import tuned_share
from edge.measure.tuning.search import Row

_COLUMNS = ("before", "after", "held_out")


def _changes(before: Camera, after: Camera) -> dict[str, Any]:
    """The proposal, as keys under the camera's table."""
    keys = ("sensitivity", "min_area", "max_area")
    changed = {
        key: getattr(after, key) for key in keys if getattr(after, key) != getattr(before, key)
    }
    new = {key: area for key, area in after.ignore.items() if key not in before.ignore}
    return changed | {f"ignore.{key}.points": area.points for key, area in new.items()}


def as_json(key: str, before: Camera, after: Camera, rows: Sequence[Row]) -> bytes:
    return msgspec.json.encode(
        {
            "camera": key,
            "proposal": _changes(before, after),
            "clips": [row._asdict() | {"clip": click.format_filename(row.clip)} for row in rows],
            "scores": {column: _score(rows, column) for column in _COLUMNS},
        }
    )


def as_text(key: str, before: Camera, after: Camera, rows: Sequence[Row]) -> Iterator[str]:
    proposal = _changes(before, after)
    names = [click.format_filename(row.clip) for row in rows]
    width = max(len("visits caught"), *map(len, names))

    def line(name: str, should: str, cells: Sequence[str]) -> str:
        return f"{name:<{width}}  {should:<7}{''.join(f'{cell:<11}' for cell in cells)}".rstrip()

    yield line("events in", "should", [column.replace("_", " ") for column in _COLUMNS])
    for name, row in zip(names, rows, strict=True):
        counts = [getattr(row, column) for column in _COLUMNS]
        wrong = " missed" if row.wanted else " false"
        cells = [f"{count}{wrong * (bool(count) != row.wanted)}" for count in counts]
        yield line(name, "fire" if row.wanted else "not", cells)
    yield ""
    scores = [_score(rows, column) for column in _COLUMNS]
    yield line("visits caught", "", [f"{s['caught']} of {s['wanted']}" for s in scores])
    yield line("false events", "", [str(score["false_events"]) for score in scores])
    yield ""
    yield '"after" has seen every clip. "held out" repeats the search without the clip that it'
    yield "scores, so it is what to expect on new footage."
    yield ""
    if proposal:
        yield f"Proposed, under [cameras.{key}]:"
        for name, value in proposal.items():
            yield f"  {name} = {msgspec.json.format(msgspec.json.encode(value).decode(), indent=0)}"
        if after.ignore != before.ignore:
            yield f"That hides {tuned_share(after):.0%} of the view, visitors included."
    elif all(bool(row.before) == row.wanted for row in rows):
        yield "The present settings get every clip right."
    else:
        yield "No change does better. Check that the wrong clips are in the right folder."


def _score(rows: Sequence[Row], column: str) -> dict[str, int]:
    return {
        "wanted": sum(row.wanted for row in rows),
        "caught": sum(row.wanted and getattr(row, column) > 0 for row in rows),
        "false_events": sum(getattr(row, column) for row in rows if not row.wanted),
    }
