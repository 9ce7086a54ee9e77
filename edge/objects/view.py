"""The state of the view: its problem, if it has one, and how often it has changed for good."""

import math

import cv2
import numpy as np

from edge.objects.sight import Glance, Map, UsualLook
from edge.objects.track import Problem
from edge.picture import Plane

_GLANCE_S = 2.0
_RAISE_S = 14.0  # longer than someone stands before the lens
_CLEAR_S = 3.0
_FROZEN_S = 20.0
_ACCEPT_MOVE_S = 120.0
_SETTLE_S = 3.0


class View:
    def __init__(self) -> None:
        self.problem: Problem = "none"
        self.scene_changes = 0
        self._fault: Problem = "none"
        self._last: Glance | None = None
        self._glanced_s = -math.inf
        self._faulty = False
        # When each began: the present verdict, the run of stuck frames, the calm of the light.
        self._verdict_s = self._stuck_s = self._calm_s = math.inf

    def interrupt(self) -> None:
        """Time without frames is no proof of anything."""
        self._verdict_s = self._stuck_s = math.inf

    def update(self, luma: Plane, stuck: bool, time_s: float) -> None:
        self._stuck_s = min(self._stuck_s, time_s) if stuck else math.inf
        if time_s - self._glanced_s >= _GLANCE_S:
            self._glanced_s = time_s
            self._take(Glance(luma), time_s)
        # A black or blinded sensor also repeats itself, and then that is the better reason.
        frozen = time_s - self._stuck_s >= _FROZEN_S and self._fault not in ("dark", "covered")
        self.problem = "frozen" if frozen else self._fault

    def _take(self, glance: Glance, time_s: float) -> None:
        last, self._last = self._last, glance
        if last is None or last.grain.shape != glance.grain.shape:
            last = glance
            self._usual, self._scene = UsualLook(glance), glance.brightness.copy()
            self._calm_s = time_s
        self._judge(glance, last, time_s)
        self._count_changes(glance.brightness, last.brightness, time_s)

    def _judge(self, glance: Glance, last: Glance, time_s: float) -> None:
        fault = self._usual.fault_in(glance, last)
        was_faulty = self._faulty
        if (fault != "none") != was_faulty:
            self._faulty, self._verdict_s = not self._faulty, time_s
        self._verdict_s = min(self._verdict_s, time_s)
        lasted_s = time_s - self._verdict_s
        if lasted_s >= (_RAISE_S if self._faulty else _CLEAR_S):
            self._fault = fault
        if fault == "moved" and lasted_s >= _ACCEPT_MOVE_S:
            self._usual = UsualLook(glance)
        elif not (was_faulty or self._faulty or last is glance):
            # A fault may show only at the second glance, so the learning runs one behind.
            self._usual.learn(last, glance)

    def _count_changes(self, brightness: Map, last: Map, time_s: float) -> None:
        if _share_changed(brightness, last, 0.08) > 0.2:
            self._calm_s = time_s
        elif time_s - self._calm_s >= _SETTLE_S:
            self.scene_changes += _share_changed(brightness, self._scene, 0.16) > 0.35
            self._scene = brightness


def _share_changed(now: Map, before: Map, by: float) -> float:
    return int(np.count_nonzero(cv2.absdiff(now, before) > by * before + 3)) / now.size
