"""What counts as an object, for each `profile`. `bench.cues` measures what each cue is for."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Changes. A cell must differ from a recent frame and from an earlier one.
    recent_s: float = 0.18
    earlier_s: float = 0.9
    """The earlier frame is about four times this old."""
    stark: int = 42
    """A difference of more levels than this counts without a second frame, even in rain."""
    sway: float = 0.3
    """Outside the mask, an edge may change by this share of itself."""
    usual_s: int = 10
    """The time constant with which a cell's threshold follows its usual difference."""
    patience: int = 1
    """How many times longer than usual a place must stir to become restless."""

    # Tracks.
    leaping_mass: float = 22
    """A lighter blob is not followed if it jumps clear of itself, as insects do."""
    dwell_s: float = 0.07
    """Between the 64 points of a slow track's path, which sets the lowest speed that counts."""
    least_s: float = 0.26
    """How long the plainest thing must last: longer than the traces of a light switch."""
    proof_s: float = 1.1
    """How long the faintest thing must last."""
    fidget_s: float = 12
    """An object that has been still for twice this must prove itself again before it fires."""

    # Evidence. Each weight turns its cue off at 0.
    travel: float = 0.7
    """The cells that a lone, compact blob must travel."""
    growth: float = 3.2
    """What its growth is worth, as travel."""
    bulk: float = 22
    """What a large solid body in turmoil is worth."""
    crowd: float = 2.1
    """How much further a blob must go among others like it."""
    gaps: float = 0.27
    """How much further it must go for being scattered."""
    unrest: float = 1
    """How much more is asked of it in a restless place."""
    clutter: float = 2.6
    """How much heavier it must be than the specks that come and go."""
    texture: float = 4
    """How much it counts against a blob that the background's texture shows through it."""
    glow: float = 5
    """How much it counts against it that the foreground around it fades out with no edge."""
    turmoil: float = 6.5
    """How much it counts against it that the whole view has just moved."""


PROFILES = {
    "default": Tuning(),
    "wildlife": Tuning(
        recent_s=0.91,
        earlier_s=2.8,
        stark=4,
        sway=0.32,
        patience=12,
        leaping_mass=8,
        dwell_s=0.85,
        least_s=0.15,
        travel=0.34,
        growth=3.5,
        crowd=1.7,
        gaps=0.63,
        clutter=0.16,
    ),
}
