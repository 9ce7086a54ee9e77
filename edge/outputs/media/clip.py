"""One event's clip, copied from the ring to the disk while the event goes on."""

import math
import time

from edge.outputs.media.mp4 import Mp4
from edge.outputs.media.ring import PacketRing
from edge.outputs.media.store import MediaFile, MediaStore
from edge.outputs.message import Message
from edge.sources.base import STALL_S
from edge.sources.tap import Packet

POST_ROLL_S = 2.0


class Clip:
    """`end` is for the analysis thread, and the rest for the disk's."""

    def __init__(
        self, start: Message, pre_roll_s: float, ring: PacketRing, store: MediaStore
    ) -> None:
        self._start = start
        self._ring = ring
        self._store = store
        self._place = ring.place_of(start.start_s - pre_roll_s)
        self._until_s = self._give_up_at = math.inf
        self._needs_keyframe = True
        self._mp4: Mp4 | None = None
        self._file: MediaFile | None = None

    def end(self, end: Message, now_s: float) -> None:
        """Only an event that ended quietly is followed a little further."""
        quiet = end.reason == "quiet" and end.end_s is not None
        self._until_s = max(now_s, (end.end_s or 0) + POST_ROLL_S) if quiet else now_s
        self._give_up_at = time.monotonic() + (POST_ROLL_S + STALL_S if quiet else 0)

    def advance(self) -> bool:
        """Write what has come, and return whether more is wanted."""
        wanted = time.monotonic() < self._give_up_at
        place, packets = self._ring.read(self._place)
        self._needs_keyframe |= place > self._place  # the disk fell behind the ring
        self._place = place + len(packets)
        for packet in packets:
            if packet.time_s > self._until_s or (self._mp4 and self._mp4.track is not packet.track):
                return False
            if packet.keyframe or not self._needs_keyframe:
                self._add(packet)
        return wanted

    def finish(self) -> None:
        if self._mp4 is not None:
            self._mp4.close()
            self._write(self._mp4.take())

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _add(self, packet: Packet) -> None:
        self._needs_keyframe = False
        self._mp4 = self._mp4 or Mp4(packet.track)
        self._mp4.add(packet)
        self._write(self._mp4.take())

    def _write(self, data: bytes) -> None:
        if data:
            self._file = self._file or self._store.create(self._start, "clip")
            self._file.write(data)
