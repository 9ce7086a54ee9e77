"""The state of the view."""

from edge.motion.result import Problem
from edge.picture import Plane


class View:
    def __init__(self) -> None:
        self.problem: Problem = "none"
        self.scene_changes = 0

    def look(self, luma: Plane, time_s: float) -> None:
        pass
