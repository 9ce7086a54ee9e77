"""What counts as motion, for each `profile`."""

from typing import NamedTuple


class Profile(NamedTuple):
    recent_s: float
    earlier_s: float
    """Fresh change differs from the pictures of both these ages."""
    usual_s: float
    """The time constant with which a place gets used to change."""
    patience: float
    """How many times longer than usual a place must stir to count as restless."""
    leap: float
    """How many view widths a second something may move beyond its own length."""
    least_s: float
    """How long the plainest thing must last."""
    proof_s: float
    """How long the faintest thing must last."""
    memory_s: float
    """Travel is forgotten with this time constant, which sets the slowest speed that counts."""


PROFILES = {
    # A switched light leaves traces for `recent_s`, so `least_s` is longer than that.
    "default": Profile(
        recent_s=0.18,
        earlier_s=0.55,
        usual_s=4,
        patience=1,
        leap=0.2,
        least_s=0.26,
        proof_s=1,
        memory_s=3,
    ),
    "wildlife": Profile(
        recent_s=1.5,
        earlier_s=3,
        usual_s=30,
        patience=6,
        leap=2,
        least_s=0.15,
        proof_s=0.6,
        memory_s=30,
    ),
}
