"""The last few seconds of encoded video: the pre-roll, and the only queue to the disk."""

import threading
from collections import deque
from itertools import islice

from edge.sources.tap import Packet

MAX_BYTES = 32_000_000
_BYTES_A_PACKET = 200  # its Python objects, so that tiny packets are bounded too


class PacketRing:
    """Packets are numbered as they come, and each reader keeps its own place."""

    def __init__(self, keep_s: float) -> None:
        self.keep_s = keep_s
        self._lock = threading.Lock()
        self._packets: deque[Packet] = deque()
        self._keyframes: deque[tuple[int, float]] = deque()  # number and time
        self._first = 0
        self._bytes = 0

    def add(self, packet: Packet) -> None:
        with self._lock:
            number = self._first + len(self._packets)
            if self._packets and self._packets[-1].track is not packet.track:
                self._keyframes.clear()  # A new clip cannot reach back over a reconnection.
            self._packets.append(packet)
            self._bytes += len(packet.data) + _BYTES_A_PACKET
            if packet.keyframe:
                self._keyframes.append((number, packet.time_s))
            while len(self._keyframes) > 1 and self._keyframes[1][1] <= packet.time_s - self.keep_s:
                self._keyframes.popleft()
            while self._packets and (self._bytes > MAX_BYTES or self._spent(packet.time_s)):
                self._bytes -= len(self._packets.popleft().data) + _BYTES_A_PACKET
                self._first += 1
                if self._keyframes and self._keyframes[0][0] < self._first:
                    self._keyframes.popleft()

    def place_of(self, time_s: float) -> int:
        """The last keyframe at or before a time; else the first; else the next packet to come."""
        with self._lock:
            if not self._keyframes:
                return self._first + len(self._packets)
            before = (number for number, at_s in self._keyframes if at_s <= time_s)
            return max(before, default=self._keyframes[0][0])

    def read(self, place: int) -> tuple[int, list[Packet]]:
        """The packets from a place on, and the number of the first, higher if some are lost."""
        with self._lock:
            place = max(place, self._first)
            return place, list(islice(self._packets, place - self._first, None))

    def _spent(self, now_s: float) -> bool:
        needed = self._keyframes and self._first >= self._keyframes[0][0]
        return not needed and self._packets[0].time_s < now_s - self.keep_s
