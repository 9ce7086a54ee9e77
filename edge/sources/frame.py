"""What every source yields."""

from collections.abc import Callable
from typing import NamedTuple

from edge.picture import Image, Picture


class Frame(NamedTuple):
    time_s: float
    """Seconds since the source was first opened. It never goes back."""
    small: Picture
    """`analysis_width` wide, upright, and the frame's own memory."""
    full: Callable[[], Image]
    """Makes the large upright BGR picture, from any thread. It holds no camera buffer."""
    stuck: bool = False
    """The picture is the same as the one before, and not just because an encoder repeats it."""
