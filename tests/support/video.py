"""Small videos whose every frame can be told apart, and ways to read them back."""

from fractions import Fraction

import av
import numpy as np

from edge.config.model import Camera
from edge.sources import open_source


def card(index=0, size=(320, 240)):
    """A BGR test card: red at the top left, and a grey at the bottom right that counts frames."""
    width, height = size
    image = np.full((height, width, 3), 100, np.uint8)
    image[: height // 2, : width // 2] = (40, 40, 200)
    image[height // 2 :, width // 2 :] = 20 + 4 * (index % 50)
    return image


def card_index(grey):
    return round((float(grey[-8:-2, -8:-2].mean()) - 20) / 4)


def red_corner(picture):
    """Where a card's red has got to, in a Picture or a BGR image."""
    red = picture.v if hasattr(picture, "v") else picture[..., 2].astype(int) - picture[..., 0]
    corners = {"top left": red[2, 2], "top right": red[2, -3]}
    corners |= {"bottom left": red[-3, 2], "bottom right": red[-3, -3]}
    return max(corners, key=corners.get)


def write_video(
    path,
    count=20,
    *,
    fps=10,
    size=(320, 240),
    times=None,
    images=None,
    codec="libx264",
    pixels="yuv420p",
    options=None,
    prepare=None,
    **container,
):
    """`prepare` may change the stream before the first frame. Returns the path."""
    tick = Fraction(1, 1000 if times else fps)
    times = [index / fps for index in range(count)] if times is None else times
    images = images or (card(index, size) for index in range(len(times)))
    if codec == "libx264":
        options = {"preset": "ultrafast", "g": "10", "crf": "15"} | (options or {})
    target = path if hasattr(path, "write") else f"file:{path}"
    with av.open(target, "w", **container) as video:
        stream = video.add_stream(codec, rate=fps, options=options)
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt = size, pixels
        encoder.time_base, encoder.thread_count = tick, 1
        if prepare:
            prepare(stream)
        for time_s, image in zip(times, images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            full = pixels.startswith("yuvj") or pixels == "gray" or encoder.color_range == 2
            frame = frame.reformat(format=pixels, dst_color_range=2 if full else 1, threads=1)
            frame.pts, frame.time_base = round(time_s / tick), tick
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def read_frames(source, tap=None, **settings):
    with open_source(Camera(source=str(source), **settings), tap) as opened:
        return list(opened.frames())


def play(path):
    """Each frame's time and BGR picture, as a player finds them."""
    with av.open(str(path)) as video:
        return [(f.time, f.to_ndarray(format="bgr24")) for f in video.decode(video=0)]
