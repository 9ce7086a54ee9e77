"""Holds events against the visits that should have fired them."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.scenes.scene import Visit

_EARLY_S = 1.0  # labels are not exact
_LATE_S = 1.5
_OVERSTAY_S = 2.0
_SHORT_S = 15.0  # on a longer visit people may stand still, and the event may split


class Spell(NamedTuple):
    start_s: float
    fired_s: float
    end_s: float


class Score(NamedTuple):
    delays_s: list[float]
    """One for each visit that was caught."""
    missed: int
    false: int


def score(spells: Sequence[Spell], visits: Sequence[Visit]) -> Score:
    """A visit is caught by a prompt event which, on a short visit, also spans half of it.

    An event is false if it fires outside every visit, outlasts its visit, or repeats a short one.
    """
    delays_s, earned = [], set()
    for arrives_s, leaves_s in visits:
        own = [spell for spell in spells if arrives_s - _EARLY_S <= spell.fired_s <= leaves_s]
        span_s = 0.0
        if leaves_s - arrives_s <= _SHORT_S:
            own, span_s = own[:1], (leaves_s - arrives_s) / 2
        earned |= {spell for spell in own if spell.end_s <= leaves_s + _OVERSTAY_S}
        for first in own[:1]:
            if first.fired_s <= arrives_s + _LATE_S and first.end_s - first.start_s >= span_s:
                delays_s.append(first.fired_s - arrives_s)
    return Score(delays_s, len(visits) - len(delays_s), len(spells) - len(earned))
