"""What is known of the view, and of one thing in it."""

from typing import Literal, NamedTuple

# x, y, width and height from the top left, as fractions of the view.
Box = tuple[float, float, float, float]
Problem = Literal["none", "covered", "dark", "blurred", "moved", "frozen"]


class Track(NamedTuple):
    id: int
    box: Box
    velocity: tuple[float, float]
    """In widths and heights of the view a second."""
    moving: bool
    area: float
    """Its share of the view."""
    largest_area: float
    """The largest share that it has had lately."""
    evidence: float
    """That it is an object. 1 proves it, at the default sensitivity."""
    activity: float
    """The evidence, on the same scale, that an object is moving in this frame."""
    moving_s: float
    """How long it has been moving, in a zone if there are any."""
    zones: tuple[str, ...]
    """Those in which it is moving."""
