"""The named scenes. Each has something that must fire, so a deaf detector passes none."""

from dataclasses import replace

from edge.errors import ConfigError
from edge.scenes import light, nuisances
from edge.scenes.actors import across, animal, car, looming, walker
from edge.scenes.scene import Layer, Scene

_TROUBLE_S = 12.0
_VISIT = (26.0, 31.0)


def _despite(*trouble: Layer) -> Scene:
    """Someone crosses the lawn while the trouble goes on."""
    return Scene(38, (walker(across(_VISIT, 0.78)), *trouble), (_VISIT,))


def _busy() -> Scene:
    """Three people, a dog and a car go to and fro for a minute."""

    def to_and_fro(y: float, crossing_s: float, lead_s: float) -> list[tuple[float, float, float]]:
        turns = range(round(60 / crossing_s) + 3)
        return [(turn * crossing_s - lead_s, 0.05 + 0.9 * (turn % 2), y) for turn in turns]

    layers = (
        walker(to_and_fro(0.62, 11, 3), 0.2, (60, 190, 220)),
        animal(to_and_fro(0.68, 4, 5), 0.06),
        walker(to_and_fro(0.76, 7, 9), 0.28, (150, 70, 110)),
        walker(to_and_fro(0.86, 6, 1)),
        car(to_and_fro(0.99, 5, 7), 0.28),
        nuisances.sensor_noise(3),
    )
    return Scene(60, layers, ((0, 60),))


_PARKING = [(12.0, -0.18, 0.97), (15.0, 0.5, 0.97), (60.0, 0.5, 0.97), (63.0, 1.18, 0.97)]
_SCENES = {
    "demo": Scene(14, (walker(across((6, 10.5), 0.84)), light.light_switch(3)), ((6, 10.5),)),
    "busy": _busy(),
    "quiet": _despite(),
    "light-switch": _despite(light.light_switch(_TROUBLE_S)),
    "visitor-switches-light": _despite(light.light_switch(_VISIT[0])),
    "passing-clouds": _despite(light.passing_clouds(_TROUBLE_S)),
    "cloud-shadow": _despite(light.cloud_shadow(_TROUBLE_S, 6), light.cloud_shadow(24, 8)),
    "headlights": _despite(light.headlights(_TROUBLE_S)),
    "exposure-hunting": _despite(light.exposure_hunting()),
    "mains-flicker": _despite(light.mains_flicker()),
    "infrared-switch": _despite(light.infrared_switch(_TROUBLE_S)),
    "night": _despite(light.dusk(5, 15, 0.35), nuisances.sensor_noise(12, start_s=5, rise_s=15)),
    "rain": _despite(light.dusk(-1, 1, 0.6), nuisances.rain(_TROUBLE_S)),
    "moths": _despite(light.dusk(-1, 1, 0.5), nuisances.moths(3)),
    "foliage": _despite(nuisances.foliage()),
    "clock": _despite(nuisances.clock()),
    "shake": _despite(nuisances.shake(_TROUBLE_S)),
    "early-visitor": Scene(12, (walker(across((1, 6), 0.78)),), ((1, 6),)),
    "far-visitor": Scene(32, (walker(across((12, 26), 0.62), 0.11),), ((12, 26),)),
    "near-visitor": Scene(26, (looming((12, 20)),), ((12, 20),)),
    "parked-car": Scene(70, (car(_PARKING),), ((12, 15), (60, 63))),
}
SCENES = tuple(_SCENES)


def make_scene(
    name: str, seed: int = 0, size: tuple[int, int] = (640, 480), fps: float = 10
) -> Scene:
    if name not in _SCENES:
        raise ConfigError(f"there is no scene called {name!r}; choose from {', '.join(SCENES)}")
    scene = _SCENES[name]
    layers = (*scene.layers, nuisances.sensor_noise())
    return replace(scene, layers=layers, seed=seed, size=size, fps=fps)
