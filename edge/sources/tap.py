"""How a source of encoded video offers its packets to a recorder."""

import weakref
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from edge.sources.orientation import Orientation

if TYPE_CHECKING:
    from av.video.stream import VideoStream

MICROSECOND = Fraction(1, 1_000_000)


class Track:
    """One unbroken run of video. It outlives the connection or file that it came from."""

    def __init__(
        self,
        stream: "VideoStream",
        size: tuple[int, int],
        time_base: Fraction,
        orientation: Orientation,
    ) -> None:
        import av

        # A stream dies with its container, so its parameters move to one that writes nowhere.
        holder = av.open("", "w", format="null")
        weakref.finalize(self, holder.close)
        self.template = holder.add_stream_from_template(stream, opaque=True)
        self.size = size
        self.time_base = time_base
        self.orientation = orientation


class Packet(NamedTuple):
    """One encoded frame. Packets come in decoding order."""

    track: Track
    data: bytes
    keyframe: bool
    time_s: float
    """Roughly when it is seen, in the frames' time."""
    pts: int | None
    dts: int | None


# Called on the thread that captures, so it must not block.
Tap = Callable[[Packet], None]
