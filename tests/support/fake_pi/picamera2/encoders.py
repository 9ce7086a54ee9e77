from fractions import Fraction

import av


class H264Encoder:
    """Real x264 in place of the board's encoder: Annex B, no B-frames, stamps in microseconds."""

    def __init__(self, bitrate=None, repeat=True, iperiod=None, framerate=None):
        assert repeat, "without repeated headers only the first clip would play"
        self._codec = av.CodecContext.create("libx264", "w")
        self._codec.bit_rate, self._codec.gop_size = bitrate, iperiod
        self._codec.framerate, self._codec.time_base = Fraction(framerate), Fraction(1, 10**6)
        self._codec.options = {"preset": "ultrafast", "tune": "zerolatency"}
        self._codec.pix_fmt, self._codec.thread_count = "yuv420p", 1

    def start(self, size, output):
        self._codec.width, self._codec.height = size
        self._output = output

    def encode(self, i420, stamp_us):
        frame = av.VideoFrame.from_ndarray(i420, "yuv420p")
        frame.pts = stamp_us
        for packet in self._codec.encode(frame):
            self._output.outputframe(bytes(packet), packet.is_keyframe, packet.pts, packet, False)
