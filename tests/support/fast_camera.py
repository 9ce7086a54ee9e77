"""`edge-motion` with a fake camera whose clock runs as fast as its frames are taken.

A visitor passes every FRAMES_PER_VISIT frames, and the camera fails after every fifth.
"""

import itertools
import threading

from edge.cli import main
from edge.errors import SourceError
from edge.scenes import Scene, actors, nuisances
from edge.sources import feed
from edge.sources.base import Source
from edge.sources.shrink import picture_from_image

FRAMES_PER_VISIT = 1000
FPS = 10


def install():
    layers = (actors.walker(actors.across((50, 55), 0.8)), nuisances.sensor_noise(2))
    scene = Scene(FRAMES_PER_VISIT / FPS, layers, size=(160, 120), fps=FPS)
    pictures = [picture_from_image(image, 160) for _, image in scene.frames()]
    taken, index, take = threading.Semaphore(), itertools.count(), feed.Feed.take

    class FastCamera(Source):
        def _open(self):
            pass

        def _captures(self, thinner):
            for picture in pictures * 5:
                taken.acquire(timeout=1)
                yield next(index) / FPS, picture, None
            raise SourceError("the fake camera is unplugged")

    def take_and_tell(self, timeout_s):
        if frame := take(self, timeout_s):
            taken.release()
        return frame

    feed.open_source, feed.Feed.take = FastCamera, take_and_tell
    feed._FIRST_RETRY_S = feed._LONGEST_RETRY_S = 0.3


if __name__ == "__main__":
    install()
    main()
