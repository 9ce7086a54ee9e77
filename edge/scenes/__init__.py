"""Seeded, simulated camera scenes: behind the demo, the benchmarks and the tests."""

from edge.scenes.catalogue import SCENES, make_scene
from edge.scenes.scene import Scene, write_clip

__all__ = ["SCENES", "Scene", "make_scene", "write_clip"]
