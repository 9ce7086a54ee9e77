"""CPB's vote and HoD in the kernel's fixed-point formats, with no short cuts."""

import numpy as np

from tests.oracles.planes import window_sums


def noise_pixels(marks, neighbours):
    """The raster numbers of dots (NaE) and holes (NaB)."""
    marked_around = window_sums(marks.astype(int), 3) - marks
    noise = np.zeros(marks.shape, bool)
    noise[1:-1, 1:-1] = (np.where(marks, 8 - marked_around, marked_around) >= neighbours)[
        1:-1, 1:-1
    ]
    return np.flatnonzero(noise)


def exchange(fields, unsteady, marks, supporters, neighbours):
    """HoD on (pixels, pool, ...) fields, of which the first is the weights. Count the exchanges."""
    exchanged = 0
    for pixel in noise_pixels(marks, neighbours):
        weights = fields[0][pixel, :supporters].astype(float)
        blamed = unsteady[pixel] if marks.flat[pixel] else ~unsteady[pixel]
        # Equation 8, with the mean of equation 9 or 10 multiplied out.
        wrong = blamed & (weights * blamed.sum() >= weights[blamed].sum() - 1e-9)
        order = list(range(fields[0].shape[1]))
        for pair in np.flatnonzero(wrong)[: len(order) - supporters]:
            order.append(order[pair])
            order[pair] = order.pop(supporters)
            exchanged += 1
        for field in fields:
            field[pixel] = field[pixel, order]
    return exchanged


class Voter:
    """Takes what `edge.kernels.cpb.PairVoter` and its `store` take."""

    def __init__(
        self, shape, block_size, tops, lefts, cells, block_means, supporters, spares, vote_share
    ):
        self.block_size, self.tops, self.lefts = block_size, tops, lefts
        self.block_means, self.supporters, self.vote_share = block_means, supporters, vote_share

    def store(self, first, means, blocks, weights, tolerances):
        assert first == 0
        self.means = means
        self.blocks, self.weights, self.tolerances = (
            blocks.copy(),
            weights.copy(),
            tolerances.copy(),
        )

    def pools(self):
        return self.blocks, self.weights, self.tolerances

    def mark_foreground(self, frame, marks, noise_neighbours):
        voting = np.s_[:, : self.supporters]
        pixels = 64 * frame.reshape(len(frame), -1).T.astype(int) - self.means
        gaps = abs(pixels[:, None] - self._block_residuals(frame)[self.blocks[voting]])
        unsteady = (gaps >= self.tolerances[voting].astype(int) ** 2).any(axis=2)
        weights = self.weights[voting].astype(int)
        against = (unsteady * weights).sum(axis=1)
        marks[:] = (4096 * against > self.vote_share * weights.sum(axis=1)).reshape(marks.shape)
        if not noise_neighbours:
            return 0
        fields = self.weights, self.blocks, self.tolerances
        return exchange(fields, unsteady, marks, self.supporters, noise_neighbours)

    def _block_residuals(self, frame):
        height, width = self.block_size
        totals = np.array(
            [
                frame[:, top : top + height, left : left + width].sum(axis=(1, 2), dtype=int)
                for top in self.tops
                for left in self.lefts
            ]
        )
        residuals = (64 * totals + height * width // 2) // (height * width) - self.block_means
        steps = np.array([16, 64, 64] if len(frame) == 3 else [1])
        return (residuals + steps // 2) // steps * steps
