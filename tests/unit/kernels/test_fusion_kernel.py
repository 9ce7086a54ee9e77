"""The fusion kernel equals its oracle bit for bit, and refuses what it cannot read."""

import numpy as np
import pytest

from edge.kernels.fusion import FusionKernel
from tests.oracles.fusion import DOUBTFUL, GHOST, OBJECT, FusionOracle
from tests.support.kernel_frames import eventful_frames, padded

DEFAULTS = (6.75, 5.0, 120.0)


def as_kind(bgr, kind, rng):
    if kind == "planes":
        return tuple(padded(p, rng) for p in (bgr[..., 1], bgr[::2, ::2, 0], bgr[::2, ::2, 2]))
    return padded(bgr if kind == "bgr" else bgr[..., 1], rng)


def run_both(frames, steps_s, kind, parameters, rng):
    """Yield the kernel's state after each frame, having checked it and the mask."""
    kernel, oracle = None, FusionOracle(*parameters)
    for index, (bgr, elapsed_s) in enumerate(zip(frames, steps_s, strict=True)):
        frame = as_kind(bgr, kind, rng)
        kernel = kernel or FusionKernel(*bgr.shape[1::-1], kind != "grey", *parameters)
        mask = np.full(bgr.shape[:2], 7, np.uint8)
        planes = frame if kind == "planes" else (frame,)
        getattr(kernel, f"apply_{kind}")(*planes, mask, elapsed_s)
        wanted = oracle.apply(frame, elapsed_s)
        state = {name: plane.copy() for name, plane in kernel.planes.items()}
        for name, plane in oracle.state().items():
            assert np.array_equal(state[name], plane), f"{name} differs after frame {index}"
        assert np.array_equal(mask, wanted), f"the mask differs at frame {index}"
        assert kernel.learning == oracle.learning
        boxes = [(-3, index, index + 9, 2 * index + 30)] * (index % 8 > 4)
        kernel.hold(boxes)
        oracle.hold(boxes)
        yield state | {"learning": kernel.learning, "shift": [*kernel.shake["shift"].values()]}


@pytest.mark.parametrize(
    ("kind", "width", "height", "parameters"),
    [
        ("grey", 101, 67, DEFAULTS),
        ("bgr", 87, 71, (2.0, 0.5, 3.0)),
        ("planes", 132, 98, (4.0, 30.0, 1800.0)),
    ],
)
def test_an_eventful_scene(kind, width, height, parameters):
    rng = np.random.default_rng(width)
    steps_s = rng.choice([0, 0.033, 0.1, 0.3, 0.3, 0.9, 1e9], 48)
    frames = eventful_frames(rng, width, height, len(steps_s))
    states = list(run_both(frames, steps_s, kind, parameters, rng))
    # Equality means little unless the scene reached the branches.
    verdicts = np.unique([state["verdicts"] for state in states])
    assert {OBJECT, DOUBTFUL, GHOST} <= set(verdicts)
    assert any(state["shift"][0] % 2 for state in states)


@pytest.mark.parametrize(
    ("kind", "width", "height"),
    [("grey", 16, 16), ("grey", 17, 75), ("bgr", 67, 16), ("bgr", 19, 33), ("planes", 34, 18)],
)
def test_extremes_overflow_nothing(kind, width, height):
    rng = np.random.default_rng(height)
    y, x = np.indices((height, width))
    checks = [((x // side + y // side) % 2 * 255)[..., None] for side in (1, 2, 4)]
    looks = [
        0,
        1,
        *255 * np.eye(3),
        *checks,
        checks[2] * (1, 0, 0),
        rng.integers(0, 256, (*y.shape, 3)),
    ]
    frames = []
    for index in rng.permutation(len(looks)):
        frame = np.broadcast_to(looks[index], (height, width, 3)).astype(np.uint8)
        frames += [frame] * 3 + [255 - frame]  # long enough to be learned, and then its opposite
    steps_s = rng.choice([0.1, 0.3, 60], len(frames))
    states = list(run_both(frames, steps_s, kind, (2.0, 0.5, 8.0), rng))
    assert all(0 <= state["known_y"].min() <= state["known_y"].max() < 2**14 for state in states)


def test_a_view_that_stays_off_centre_is_learned_afresh():
    rng = np.random.default_rng(0)
    wall = rng.integers(0, 256, (12, 20, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    frames = [wall[:40, :64]] * 4 + [wall[:40, 4:68]] * 14
    states = list(run_both(frames, [4.0] * len(frames), "bgr", DEFAULTS, rng))
    assert states[5]["shift"] == [-4, 0]
    assert any(state["learning"] for state in states[5:])
    assert states[-1]["shift"] == [0, 0]


def zeros(*shape):
    return np.zeros(shape, np.uint8)


@pytest.mark.parametrize(
    ("chroma", "method", "arguments"),
    [
        (False, "apply_grey", (zeros(20, 31), zeros(20, 32), 0.1)),
        (False, "apply_grey", (zeros(20, 32), zeros(19, 32), 0.1)),
        (False, "apply_grey", (zeros(20, 64)[:, ::2], zeros(20, 32), 0.1)),
        (False, "apply_grey", (np.zeros((20, 32), np.int16), zeros(20, 32), 0.1)),
        (False, "apply_grey", (None, zeros(20, 32), 0.1)),
        (False, "apply_grey", (zeros(20, 32), zeros(20, 32), -1)),
        (False, "apply_grey", (zeros(20, 32), zeros(20, 32), float("nan"))),
        (False, "apply_bgr", (zeros(20, 32, 3), zeros(20, 32), 0.1)),
        (True, "apply_grey", (zeros(20, 32), zeros(20, 32), 0.1)),
        (True, "apply_bgr", (zeros(20, 32, 4), zeros(20, 32), 0.1)),
        (True, "apply_bgr", (zeros(20, 32, 3)[..., ::-1], zeros(20, 32), 0.1)),
        (True, "apply_planes", (zeros(20, 32), zeros(10, 16), zeros(9, 16), zeros(20, 32), 0.1)),
    ],
)
def test_wrong_arguments_are_refused(chroma, method, arguments):
    with pytest.raises((ValueError, TypeError)):
        getattr(FusionKernel(32, 20, chroma, *DEFAULTS), method)(*arguments)


@pytest.mark.parametrize(
    "arguments", [(15, 16, *DEFAULTS), (2**15, 2**15, *DEFAULTS), (16, 16, 0, 5, 120)]
)
def test_a_model_that_cannot_be_held_is_refused(arguments):
    with pytest.raises(ValueError):
        FusionKernel(*arguments[:2], False, *arguments[2:])
