"""What counts as motion, for each `profile`. Lengths are pixels of the analysed picture."""

from typing import NamedTuple


class Profile(NamedTuple):
    recent_s: float
    earlier_s: float
    """Fresh change differs from the pictures of both these ages."""
    leap: float
    """How many view widths a second something may move beyond its own length."""
    least_s: float
    proof_s: float
    """How long a faint thing must last. A plain one needs less."""
    memory_s: float
    """Travel is forgotten with this time constant, which sets the slowest speed that counts."""


PROFILES = {
    "default": Profile(
        recent_s=0.18, earlier_s=0.55, leap=0.15, least_s=0.26, proof_s=1.0, memory_s=3
    ),
    "wildlife": Profile(recent_s=1.5, earlier_s=3, leap=2.0, least_s=0.15, proof_s=0.4, memory_s=30),
}


def gain_of(sensitivity: int) -> float:
    """The factor on all evidence: 1 at 50, and doubling every 20 steps."""
    return float(2 ** ((sensitivity - 50) / 20))
