"""What the pipeline tells its readers."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from edge.objects.track import Box, Problem, Track

if TYPE_CHECKING:  # readers of the journal need these types, but not NumPy
    from edge.picture import Plane

Reason = Literal["quiet", "disarmed", "source_lost", "shutdown", "crash"]


class Event(NamedTuple):
    """The start or the end of a spell of motion, in the source's time."""

    event_type: Literal["start", "end"]
    reason: Reason | None
    start_s: float
    fired_s: float
    end_s: float | None
    zones: tuple[str, ...]
    box: Box
    area: float


class Step(NamedTuple):
    """All that one frame changed. Nothing in it is written to afterwards."""

    time_s: float
    events: tuple[Event, ...]
    motion: bool
    """An event is open."""
    zones: frozenset[str]
    """The zones that are ON."""
    mask: "Plane"
    """The detector's foreground, 0 or 255."""
    objects: tuple[Track, ...]
    """The proven ones, moving or still, largest first."""
    boxes: tuple[Box, ...]
    """Of those that move where it counts."""
    activity: float
    """The best evidence of motion in this frame. An event fires when it reaches 1."""
    problem: Problem
    restless: tuple[Box, ...]
    """Areas that never rest, and so where only what travels far fires."""
    learning: bool
    scene_changes: int
    """How often the whole view has changed for good."""
