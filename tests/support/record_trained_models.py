"""Writes the fixture of tests/unit/kernels/test_trained_models.py.

Run `python -m tests.support.record_trained_models` after a deliberate change to a kernel's format.
"""

from pathlib import Path
from unittest import mock

import numpy as np

import edge
from edge.detectors.cpb import training
from edge.scenes import Scene
from edge.scenes.actors import across, walker
from edge.scenes.light import passing_clouds
from edge.scenes.nuisances import sensor_noise

FIXTURE = Path(__file__).parents[1] / "unit/kernels/trained_models.npz"
LAYOUT = (
    *("shape", "block_size", "tops", "lefts", "cells", "block_means"),
    *("supporters", "spares", "vote_share"),
)
POOLS = "means", "blocks", "weights", "tolerances"


def main():
    layers = walker(across((10, 11), 0.95), 0.8), passing_clouds(9.5), sensor_noise(4)
    frames = np.array([image for _, image in Scene(11, layers, size=(45, 26)).frames()])
    arrays = {"frames": frames[100:]}

    stcs_ldp = edge.create_detector("stcs-ldp")
    stcs_ldp.fit(frames[:100])
    arrays["background"] = stcs_ldp.model.background
    arrays["stcs_ldp_masks"] = [stcs_ldp.apply(frame) for frame in frames[100:]]

    cpb = edge.create_detector("cpb", block_width=4, block_height=4, deviations=2.5)
    with mock.patch.object(training, "PairVoter") as recorder:
        cpb.fit(frames[:100])
    arrays.update(zip(LAYOUT, recorder.call_args.args, strict=True))
    stored = zip(*(call.args[1:] for call in recorder().store.call_args_list), strict=True)
    arrays.update(zip(POOLS, map(np.concatenate, stored), strict=True))
    cpb.fit(frames[:100])
    arrays["cpb_masks"] = [cpb.apply(frame) for frame in frames[100:]]
    arrays["exchanged"] = cpb.model.exchanged
    np.savez_compressed(FIXTURE, **arrays)


if __name__ == "__main__":
    main()
