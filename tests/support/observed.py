"""`edge-motion` itself, but it tells on stdout when it decided each event, whatever comes of it.

If CLOCK_OFFSET_FILE is set, the seconds in that file are added to the wall clock.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

OBSERVED = [sys.executable, __file__]


def write_busy_doorway(path, seconds, size=(160, 120), period_s=3.0):
    """A clip in which someone crosses the view in each period."""
    from edge.scenes import Scene, write_clip
    from edge.scenes.actors import across, walker

    starts = [0.5 + count * period_s for count in range(int(seconds / period_s))]
    visits = tuple((start, start + 0.6 * period_s) for start in starts)
    write_clip(
        Scene(seconds, tuple(walker(across(v, 0.8), 0.5) for v in visits), visits, size=size), path
    )
    return path


def main():
    from edge.cli import main as edge_motion
    from edge.outputs.message import Stamper
    from edge.pipeline import Pipeline

    step, stamp, wall_time, camera = Pipeline.step, Stamper.stamp, time.time, threading.local()

    def timed_step(pipeline, frame):
        result = step(pipeline, frame)
        camera.decided_s = time.monotonic() if result.events else None
        return result

    def told_stamp(stamper, event, now_s):
        message = stamp(stamper, event, now_s)
        decided_s = getattr(camera, "decided_s", None) or time.monotonic()
        told = {"id": message.id, "event_type": message.event_type, "decided_s": decided_s}
        os.write(1, json.dumps(told).encode() + b"\n")
        return message

    Pipeline.step, Stamper.stamp = timed_step, told_stamp
    if offset := os.environ.get("CLOCK_OFFSET_FILE"):
        time.time = lambda: wall_time() + float(Path(offset).read_text())
    edge_motion()


if __name__ == "__main__":
    sys.path.pop(0)  # this folder's modules must not pass for installed ones
    main()
