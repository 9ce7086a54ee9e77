"""Chooses each pixel's supporting blocks (equation 1) and models its pairs (equations 2 to 4)."""

from collections.abc import Callable, Generator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edge.config.cpb import CpbParameters
from edge.detectors.cpb.blocks import Blocks, lay_out_blocks
from edge.detectors.cpb.outliers import History, common_light, without_outliers
from edge.detectors.trained.planes import Planes
from edge.detectors.trained.sample import Frames
from edge.detectors.trained.slices import parts
from edge.kernels.cpb import PairVoter
from edge.kernels.cpb_training import pair_products, strongest_blocks

LEAST_WEIGHT = 0.01  # a correlation can be 0 or negative, and a vote needs weights that are not
LEAST_TOLERANCE = 0.5  # levels; with a deviation of 0, equation 5 would call every pair unsteady
FLOOR_KNEE = 128  # above this luma the floors grow with it, as faint shadows do

# The fixed-point formats of cython_src/cpb/vote.pxd.
LEVEL_ONE = 64
MAX_ROOT = 181
WEIGHT_ONE = 255
VOTE_ONE = 4096
# Block histories are summed in 1/16, where 2000 frames of 255 * 255 * 16 just fit 31 bits.
HISTORY_ONE = 16

Floats = NDArray[np.float32]


def train_voter(
    frames: Frames, parameters: CpbParameters
) -> Generator[None, None, tuple[PairVoter, Planes]]:
    """Yield after each slice of the work. Return the pairs, and the mean of each pixel."""
    count, channels, height, width = frames.shape
    clean: Callable[[History], History] = np.asarray
    if parameters.reject_outliers:
        clean = partial(without_outliers, light=common_light(frames))
    blocks = lay_out_blocks(height, width, parameters)
    candidates = _Candidates((yield from _block_levels(frames, blocks, clean)))
    voter = PairVoter(
        (channels, height, width),
        blocks.size,
        blocks.tops,
        blocks.lefts,
        blocks.cells,
        _fixed_levels(candidates.means),
        blocks.supporters,
        blocks.spares,
        int(parameters.vote_share * VOTE_ONE),
    )
    floors = np.array(
        [parameters.luma_floor, *[parameters.chroma_floor] * 2][:channels], np.float32
    )
    pixels = frames.reshape(count, channels, -1)
    background = np.empty_like(pixels[0])
    # Grey parts are as long as colour ones, as their correlations take the same room.
    for part, pause in parts(height * width, 3 * max(count, 100)):
        history = clean(pixels[:, :, part])
        chosen, correlations = strongest_blocks(
            candidates.unit_luma @ _unit_columns(history[:, 0]),
            blocks.cells,
            blocks.supporters + blocks.spares,
        )
        means, deviations = candidates.pair_with(history, chosen)
        background[:, part] = _bytes(means)
        least = np.outer(floors, np.maximum(means[0] / FLOOR_KNEE, 1))[:, :, None]
        tolerances = np.maximum(
            parameters.deviations * np.maximum(deviations, least), LEAST_TOLERANCE
        )
        voter.store(
            part.start,
            _fixed_levels(means),
            chosen,
            _bytes(np.maximum(correlations, LEAST_WEIGHT) * WEIGHT_ONE),
            np.moveaxis(_bytes(np.minimum(np.sqrt(tolerances * LEVEL_ONE), MAX_ROOT)), 0, -1),
        )
        if pause:
            yield
    return voter, background.reshape(frames[0].shape)


class _Candidates:
    """The histories of the blocks, in the forms that pairing needs."""

    def __init__(self, levels: Floats) -> None:
        self.means = levels.mean(axis=0, dtype=np.float64)  # (channels, blocks)
        self.unit_luma = np.ascontiguousarray(_unit_columns(levels[:, 0]).T)
        self._histories = _by_time(np.rint((levels - self.means) * HISTORY_ONE))
        self._squares = np.square(self._histories, dtype=np.float64).sum(axis=2) / HISTORY_ONE**2

    def pair_with(self, history: History, chosen: NDArray[np.uint16]) -> tuple[Floats, Floats]:
        """Return the pixels' means, and each pair's deviation as (channels, pixels, pool)."""
        count = len(history)
        means = history.sum(axis=0, dtype=np.uint32).astype(np.float32) / count
        whole = np.rint(means).astype(np.int16)
        variances = np.empty((len(means), *chosen.shape), np.float32)
        for channel, pixels in enumerate(_by_time(history - whole)):
            own = np.einsum("pt,pt->p", pixels, pixels, dtype=np.int32) / count
            own -= (means[channel] - whole[channel]) ** 2
            shared = pair_products(pixels, self._histories[channel], chosen)
            variances[channel] = (
                own[:, None]
                + (self._squares[channel].take(chosen) - 2 / HISTORY_ONE * shared) / count
            )
        return means, np.sqrt(np.maximum(variances, 0))


def _block_levels(
    frames: Frames, blocks: Blocks, clean: Callable[[History], History]
) -> Generator[None, None, Floats]:
    """Return each block's mean in each frame, as (frames, channels, blocks)."""
    count, channels, height, width = frames.shape
    corners = np.add.outer(blocks.tops * width, blocks.lefts).ravel()
    inside = np.add.outer(np.arange(blocks.size[0]) * width, np.arange(blocks.size[1])).ravel()
    pixels = frames.reshape(count, channels, height * width)
    levels = np.empty((count, channels, len(corners)), np.float32)
    for part, pause in parts(len(corners), count * channels * len(inside)):
        history = clean(pixels.take(np.add.outer(corners[part], inside).ravel(), axis=2))
        totals = history.reshape(count, channels, -1, len(inside)).sum(axis=3, dtype=np.uint32)
        levels[:, :, part] = totals / len(inside)
        if pause:
            yield
    return levels


def _unit_columns(series: Floats | History) -> Floats:
    """Centre and scale each column, so that a dot product is Pearson's correlation."""
    centred = series.astype(np.float32)
    centred -= series[0]  # leaves a constant column exactly 0, which correlates with nothing
    centred -= centred.mean(axis=0)
    centred /= np.maximum(np.sqrt(np.einsum("tp,tp->p", centred, centred)), 1e-6)
    return centred


def _by_time(series: NDArray[np.generic]) -> NDArray[np.int16]:
    """Make time the last axis, padded with zeros to whole vectors."""
    count = len(series)
    padded = np.zeros((*series.shape[1:], count + -count % 16), np.int16)
    padded[..., :count] = np.moveaxis(series, 0, -1)
    return padded


def _fixed_levels(levels: NDArray[np.floating]) -> NDArray[np.int16]:
    return np.rint(levels.T * LEVEL_ONE).astype(np.int16)


def _bytes(values: Floats) -> NDArray[np.uint8]:
    return np.rint(values).astype(np.uint8)
