"""Wraps packets in fragmented MP4, which plays up to any point where it is cut."""

from edge.sources.tap import Packet, Track

_OPTIONS = {
    # delay_moov lets the first keyframe supply parameters that a stream did not announce.
    "movflags": "frag_keyframe+empty_moov+delay_moov+default_base_moof",
    "frag_duration": "1000000",
    "flush_packets": "1",
}
# Stamps that part from the frames' own times by more than this have been reset.
_JUMP_S = 5.0


class _Output(list[bytes]):
    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)


class Mp4:
    """Works in memory, so that the caller alone meets the disk's faults."""

    def __init__(self, track: Track) -> None:
        import av

        self.track = track
        self._output = _Output()
        # On a coarser clock, packets that arrive in a burst would share a time, which MP4 refuses.
        options = _OPTIONS | {"video_track_timescale": str(track.time_base.denominator)}
        self._container = av.open(self._output, "w", "mp4", container_options=options)
        self._stream = self._container.add_stream_from_template(track.template, opaque=True)
        self._stream.codec_context.width, self._stream.codec_context.height = track.size
        if self._stream.codec_context.name == "hevc":
            self._stream.codec_context.codec_tag = "hvc1"  # the only tag that Apple plays
        a, b, c, d = (one << 16 for one in track.orientation)
        self._stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        self._ticks_a_second = float(1 / track.time_base)
        self._offset = 0
        self._last: tuple[int, float] | None = None  # the last packet's dts and time
        self._step = 1

    def add(self, packet: Packet) -> None:
        import av

        muxed = av.Packet(packet.data)
        muxed.stream, muxed.time_base = self._stream, self.track.time_base
        muxed.is_keyframe = packet.keyframe
        muxed.pts, muxed.dts = self._stamps(packet)
        muxed.duration = self._step
        self._container.mux(muxed)

    def close(self) -> None:
        self._container.close()

    def take(self) -> bytes:
        """What has been finished since the last call."""
        data = b"".join(self._output)
        self._output.clear()
        return data

    def _stamps(self, packet: Packet) -> tuple[int, int]:
        """Count from zero and always rise, whatever a camera sends."""
        stamp = packet.pts if packet.dts is None else packet.dts
        if self._last is None:
            dts = 0
            self._offset = -(stamp or 0)
        else:
            last_dts, last_s = self._last
            dts = last_dts + round((packet.time_s - last_s) * self._ticks_a_second)
            if stamp is not None:
                if abs(stamp + self._offset - dts) > _JUMP_S * self._ticks_a_second:
                    self._offset = dts - stamp
                dts = stamp + self._offset
            # Without a dts of its own, a packet must leave room for those shown before it.
            if packet.dts is None and packet.pts is not None:
                dts = last_dts
            dts = max(dts, last_dts + 1)
            self._step = dts - last_dts
        self._last = dts, packet.time_s
        return dts if packet.pts is None else max(packet.pts + self._offset, dts), dts
