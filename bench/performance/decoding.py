"""What `scan` costs over merely decoding the clip."""

import sys
from collections.abc import Iterable
from pathlib import Path

import av
import cv2

from bench.performance.tools import Bench, action, least_costs, table
from edge.picture import Image
from edge.scenes import Scene
from tests.support.daemon import EDGE_MOTION

FPS, SECONDS = 30, 120
_UNIQUE_FRAMES = 600
_DECODE = """
import av, sys
with av.open(sys.argv[1]) as clip:
    clip.streams.video[0].codec_context.thread_count = 1
    for frame in clip.decode(video=0): pass
"""


def scan_against_decoding(bench: Bench) -> str:
    footage = max(bench.sequences, key=lambda footage: (len(footage.frames) >= 1500, footage.name))
    rows = []
    for size, megabits, quiet in (
        ((1280, 720), 2, False),
        ((1920, 1080), 4, False),
        ((1280, 720), 0.3, True),
    ):
        if quiet:
            frames = (
                image for _, image in Scene(_UNIQUE_FRAMES / FPS, size=size, fps=FPS).frames()
            )
        else:
            frames = action(footage, size, 0, _UNIQUE_FRAMES)
        for b_frames in (0, 2) if size[1] == 720 and not quiet else (0,):
            if b_frames:
                frames = action(footage, size, 0, _UNIQUE_FRAMES)
            clip = encode(frames, bench.scratch / "clip.mp4", megabits, b_frames)
            ours, floor = least_costs(
                [*EDGE_MOTION, "scan", "--json", clip],
                [sys.executable, "-c", _DECODE, clip],
                rounds=3,
            )
            what = "still" if quiet else footage.name + ", B-frames" * bool(b_frames)
            rate = clip.stat().st_size * 8e-6 / SECONDS
            ratio = ours.cpu_s / floor.cpu_s
            rows.append(
                [
                    what,
                    f"{size[1]}p",
                    f"{rate:.1f}",
                    f"{floor.cpu_s:.2f}",
                    f"{ours.cpu_s:.2f}",
                    f"{ratio:.2f}x",
                ]
            )
    return table(["clip", "size", "Mbit/s", "decoding, s", "`scan`, s", "ratio"], rows)


def encode(
    frames: Iterable[Image], path: Path, megabits: float, b_frames: int = 0, seconds: int = SECONDS
) -> Path:
    """H.264 as a network camera sends it. Frames are encoded once, and their packets repeated."""
    once = path.with_suffix(".once.mp4")
    with av.open(once, "w") as clip:
        options = {"preset": "veryfast", "g": str(2 * FPS), "bf": str(b_frames)}
        stream = clip.add_stream("libx264", FPS, options, bit_rate=round(megabits * 1e6))
        for image in frames:
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        clip.mux(stream.encode())
    with av.open(once) as source, av.open(path, "w") as clip:
        video = source.streams.video[0]
        stream = clip.add_stream_from_template(video)
        for played in range(0, int(seconds / video.time_base), video.duration):
            source.seek(0)
            for packet in source.demux(video):
                if packet.pts is not None:
                    packet.pts, packet.dts = packet.pts + played, packet.dts + played
                    packet.stream = stream
                    clip.mux(packet)
    return path
