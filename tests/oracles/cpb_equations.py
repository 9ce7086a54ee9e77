"""CPB and HoD straight from their equations, in floating point, with a b and a sigma a pair.

The lattice of blocks and the rejection of outliers are not the paper's, and come from the product.
"""

import numpy as np

from edge.detectors.cpb.blocks import lay_out_blocks
from edge.detectors.cpb.outliers import common_light, without_outliers
from tests.oracles.cpb import exchange

BATCH = 256  # pixels trained at once, to bound the memory


class Oracle:
    """Frames are (channels, height, width)."""

    def __init__(self, frames, parameters):
        self.parameters = parameters
        self.lattice = lay_out_blocks(*frames.shape[2:], parameters)
        history = frames.reshape(*frames.shape[:2], -1)
        if parameters.reject_outliers:
            history = without_outliers(history, common_light(frames))
        blocks = np.array([self._block_means(frame) for frame in history.reshape(frames.shape)])
        batches = [
            self._train(
                history[:, :, first : first + BATCH].T.astype(float), blocks.transpose(1, 2, 0)
            )
            for first in range(0, history.shape[2], BATCH)
        ]
        self.gamma, self.blocks, self.b, self.sigma = map(
            np.concatenate, zip(*batches, strict=True)
        )

    def _block_means(self, frame):
        height, width = self.lattice.size
        rows = np.add.outer(self.lattice.tops, np.arange(height))
        columns = np.add.outer(self.lattice.lefts, np.arange(width))
        return frame[:, rows][..., columns].mean(axis=(2, 4)).reshape(len(frame), -1).T

    def _train(self, pixels, blocks):
        """Both histories are (place, channel, time)."""
        p, q = (luma - luma.mean(axis=1, keepdims=True) for luma in (pixels[:, 0], blocks[:, 0]))
        covariance = p @ q.T / p.shape[1]
        gamma = covariance / np.maximum(np.outer(p.std(axis=1), q.std(axis=1)), 1e-9)  # equation 1
        gamma += np.arange(len(blocks)) * 40503 % 65536 * 1e-17  # how the product breaks ties

        if self.parameters.spread_supporters:
            cells = [np.flatnonzero(self.lattice.cells == c) for c in np.unique(self.lattice.cells)]
            best = np.transpose([cell[gamma[:, cell].argmax(axis=1)] for cell in cells])
        else:
            best = np.broadcast_to(np.arange(len(blocks)), gamma.shape)
        order = np.argsort(-np.take_along_axis(gamma, best, 1), axis=1, kind="stable")
        chosen = np.take_along_axis(
            best, order[:, : self.lattice.supporters + self.lattice.spares], 1
        )

        delta = pixels[:, None] - blocks[chosen]  # equation 2
        b, sigma = delta.mean(axis=3), delta.std(axis=3)  # equations 4 and 3
        floors = [self.parameters.luma_floor, *[self.parameters.chroma_floor] * 2][: b.shape[2]]
        least = np.outer(np.maximum(pixels[:, 0].mean(axis=1) / 128, 1), floors)[:, None]
        least = np.maximum(least, 0.5 / self.parameters.deviations)
        weights = np.maximum(np.take_along_axis(gamma, chosen, 1), 0.01)
        return weights, chosen, b, np.maximum(sigma, least)

    def marks(self, frame):
        voting = np.s_[:, : self.lattice.supporters]
        pixels = frame.reshape(len(frame), -1).T
        delta = pixels[:, None] - self._block_means(frame).take(self.blocks[voting], axis=0)
        apart = abs(delta - self.b[voting]) >= self.parameters.deviations * self.sigma[voting]
        omega = apart.any(axis=2)  # equation 5
        against, whole = (omega * self.gamma[voting]).sum(axis=1), self.gamma[voting].sum(axis=1)
        # Equations 6 and 7. Equal weights can tie, and rounding must not break the tie.
        marks = (against > self.parameters.vote_share * whole + 1e-9).reshape(frame.shape[1:])
        if self.parameters.hod:
            fields = self.gamma, self.blocks, self.b, self.sigma
            neighbours = self.parameters.noise_neighbours
            exchange(fields, omega, marks, self.lattice.supporters, neighbours)
        return marks
