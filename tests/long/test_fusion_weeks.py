"""Weeks of days, nights, lamps and moved furniture leave `fusion` as good as it began."""

import cv2
import numpy as np

import edge
from edge.scenes.backdrop import front_yard

DAY_S = 86_400
STEP_S = 4


def test_three_weeks():
    yard = cv2.resize(front_yard(1), (96, 72), interpolation=cv2.INTER_AREA)
    noise = np.random.default_rng(0).integers(0, 6, (31, *yard.shape), np.uint8)
    detector = edge.create_detector("fusion")
    visitor = np.zeros(yard.shape[:2], bool)
    visitor[40:64, 70:84] = True
    marked, overlaps = np.zeros((21, DAY_S // STEP_S), bool), []
    for step, time_s in enumerate(range(0, 21 * DAY_S, STEP_S)):
        hour, second = divmod(time_s, 3600)
        scene = yard.copy()
        chair = 4 + hour // 5 % 4 * 12
        scene[46:60, chair : chair + 10] = (30, 30, 200)
        visit = hour % 24 == 12 and second == 1800
        if visit:
            scene[visitor] = (60, 10, 20)
        gain = 0.6 - 0.4 * np.cos(2 * np.pi * time_s / DAY_S) + 0.4 * (19 <= hour % 24 < 23)
        frame = cv2.addWeighted(scene, gain, noise[step % len(noise)], 1, 0)
        mask = detector.apply(frame, time_s) > 0
        marked.flat[step] = mask.any()
        if visit:
            overlaps.append(np.sum(mask & visitor) / np.sum(mask | visitor))
    print(f"overlap {min(overlaps):.2f} to {max(overlaps):.2f}, marked {marked.mean(1).max():.2%}")
    assert min(overlaps) > 0.8
    # The chair moves up to five times a day, and shows for `absorb_s` each time.
    assert marked.mean(1).max() < 5 * 130 / DAY_S
