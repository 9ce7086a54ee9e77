"""Finds the gentlest settings that get the examples right, and checks them on unseen clips."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from edge.config.model import Camera
from edge.measure.tuning.examples import Example
from edge.measure.tuning.remedies import ignore_all, ignore_recurring, limit_size

Remedy = Callable[[Camera, Sequence[Example]], Camera]

_FOLDS = 3
_SENSITIVITY_STEP = 15
_MISS_WEIGHT = 2  # a missed visit is as bad as this many false clips
# A size limit or a lower sensitivity dulls the whole view, even for visitors that no clip shows.
# Each counts as losing this share of the wanted motion.
_DULLING = 0.25
_PLANS: tuple[tuple[Remedy, ...], ...] = (
    (ignore_all, ignore_all, limit_size),
    (ignore_recurring, limit_size, ignore_all),
    (limit_size, ignore_all, limit_size),
)


class Row(NamedTuple):
    """The number of events in one clip."""

    clip: Path
    wanted: bool
    before: int
    after: int
    """With the proposal, which has seen this clip."""
    held_out: int
    """With the proposal of a search that has not."""


def tune(camera: Camera, examples: Sequence[Example]) -> tuple[Camera, list[Row]]:
    """Propose settings from all the clips. Score the search by repeating it without each third."""
    proposal = propose(camera, examples)
    kinds = [[example for example in examples if example.wanted == kind] for kind in (True, False)]
    folds = min(_FOLDS, *map(len, kinds))
    blind: dict[Example, Camera] = {}
    for fold in range(folds):
        left_out = [example for kind in kinds for example in kind[fold::folds]]
        seen = [example for example in examples if example not in left_out]
        blind |= dict.fromkeys(left_out, propose(camera, seen))
    return proposal, [
        Row(
            example.path,
            example.wanted,
            *(len(example.outcome(tried).areas) for tried in (camera, proposal, blind[example])),
        )
        for example in examples
    ]


def propose(camera: Camera, examples: Sequence[Example]) -> Camera:
    """A wanted clip that fires now still fires with the proposal, whatever that costs."""
    return _Search(camera, examples).best()


class _Search:
    def __init__(self, camera: Camera, examples: Sequence[Example]) -> None:
        self._camera = camera
        self._examples = examples
        self._wanted = [example for example in examples if example.wanted]
        self._unwanted = [example for example in examples if not example.wanted]
        self._caught = [example for example in self._wanted if example.outcome(camera).areas]
        self._best = camera
        self._too_deaf = len(self._caught) < len(self._wanted)

    def best(self) -> Camera:
        for start in self._starts():
            for plan in _PLANS:
                self._follow(plan, start)
            if not self._faults(self._best):
                break
        return self._best

    def _starts(self) -> Iterator[Camera]:
        """Outward from the user's settings, while that may still help."""
        camera = self._camera
        yield camera
        if self._too_deaf:
            raised = replace(camera, min_area=0.0, max_area=1.0)
            yield raised
            while raised.sensitivity < 100:
                more = min(raised.sensitivity + _SENSITIVITY_STEP, 100)
                yield (raised := replace(raised, sensitivity=more))
        while camera.sensitivity > 1 and self._false(self._best) and self._keeps_visits(camera):
            less = max(camera.sensitivity - _SENSITIVITY_STEP, 1)
            yield (camera := replace(camera, sensitivity=less))

    def _follow(self, plan: Sequence[Remedy], camera: Camera) -> None:
        """Apply remedies until no false event is left, skipping any that loses a visit."""
        if not self._keeps_visits(camera):
            return
        self._consider(camera)
        for remedy in plan:
            if not self._false(camera):
                return
            remedied = remedy(camera, self._examples)
            if self._keeps_visits(remedied):
                self._consider(camera := remedied)
            else:
                # Perhaps that clip fired only for the car behind a visitor who is too faint.
                self._too_deaf = True

    def _consider(self, camera: Camera) -> None:
        self._best = min(self._best, camera, key=lambda one: (self._faults(one), self._harm(one)))

    def _keeps_visits(self, camera: Camera) -> bool:
        return all(example.outcome(camera).areas for example in self._caught)

    def _false(self, camera: Camera) -> int:
        return sum(bool(example.outcome(camera).areas) for example in self._unwanted)

    def _faults(self, camera: Camera) -> int:
        missed = sum(not example.outcome(camera).areas for example in self._wanted)
        return _MISS_WEIGHT * missed + self._false(camera)

    def _harm(self, camera: Camera) -> float:
        """Settles ties. The user's own settings do no harm, so a change has to mend something."""
        old = self._camera
        kept = [
            min(example.outcome(camera).amount / example.outcome(old).amount, 1)
            for example in self._caught
        ]
        changes = (camera.min_area != old.min_area) + (camera.max_area != old.max_area)
        steps = abs(camera.sensitivity - old.sensitivity) / _SENSITIVITY_STEP
        return 1 - fmean(kept or [1]) + _DULLING * (changes + steps)
