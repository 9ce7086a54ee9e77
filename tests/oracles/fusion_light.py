"""The fusion oracle's co-occurring blocks."""

import numpy as np

from tests.oracles.fusion_view import around

UNIT = 4096


def block_sums(planes):
    """Of every second row of each 8x8 block. The last blocks overlap their neighbours."""
    height, width = planes.shape[-2:]
    rows = np.arange(0, height, 8).clip(max=height - 8)[:, None] + np.arange(0, 8, 2)
    columns = np.arange(0, width, 8).clip(max=width - 8)[:, None] + np.arange(8)
    return planes[..., rows, :].sum(-2)[..., columns].sum(-1)


class Light:
    def __init__(self, first_cells):
        sums = block_sums(first_cells)
        self.shape = sums.shape[1:]
        sums = sums.reshape(3, -1)
        self.blocks = np.arange(sums.shape[1])
        seats = []
        for seat in range(12):
            turns = range(min(24, self.region(seat).size))
            others = np.array([self.candidates(seat, turn) for turn in turns])
            gaps = abs(sums[:, others] - sums[:, None])
            distance = gaps[0] + 2 * (gaps[1] + gaps[2]) + (others == self.blocks) * 2**20
            seats.append(others[distance.argmin(0), self.blocks])
        self.supporters = np.array(seats)
        self.trial = self.ticks = 0
        self.leads = 0 * self.blocks

    def region(self, seat):
        height, width = self.shape
        row, column = divmod(seat, 4)
        top, left = row * height // 3, column * width // 4
        bottom, right = (row + 1) * height // 3, (column + 1) * width // 4
        return self.blocks.reshape(self.shape)[
            top : max(bottom, top + 1), left : max(right, left + 1)
        ]

    def candidates(self, seat, turn):
        region = self.region(seat).ravel()
        return region[(self.blocks + 7919 * turn) % region.size]

    def estimate(self, seen, known, foreground):
        """Each cell's gain, lowest and highest gain, and two tints."""
        size = foreground.shape
        seen, known = block_sums(seen).reshape(3, -1), block_sums(known // 16).reshape(3, -1)
        self.colourful = abs(seen[1:]).sum() > 96 * self.blocks.size
        self.covered = block_sums(foreground).ravel() > 3
        self.own = ((seen[0] + 256) * UNIT // (known[0] + 256)).clip(UNIT // 16, 6 * UNIT)
        own = np.array([self.own, *((seen[1:] - known[1:] * self.own // UNIT + 16) // 32)])

        far = np.empty_like(own)
        for block, voters in enumerate(self.supporters.T):
            if (~self.covered[voters]).sum() >= 3:
                voters = voters[~self.covered[voters]]
            far[:, block] = np.sort(own[:, voters])[:, len(voters) // 2]
        far, *tints = far.reshape(3, *self.shape)

        limits = far - far * 21845 // 65536, far + np.minimum(far // 2, UNIT)
        credible = self.own.reshape(self.shape).clip(*limits)
        credible = np.where(self.covered.reshape(self.shape), far, credible)
        gain = np.sort(around(credible, 1), axis=0)[4]
        slack = abs(gain - UNIT) // 8
        low = (np.minimum(around(gain, 1).min(0), far) - slack).clip(0)
        high = np.maximum(around(gain, 1).max(0), far) + slack
        blocks = np.array([gain, low, high, *tints])
        return blocks.repeat(8, 1).repeat(8, 2)[:, : size[0], : size[1]]

    def hold_trial(self, ticks):
        turn, seat = divmod(self.trial, 12)
        sitting, rivals = self.supporters[seat], self.candidates(seat, turn)
        hidden = self.covered | self.covered[sitting] | self.covered[rivals]
        lead = abs(self.own - self.own[sitting]) - abs(self.own - self.own[rivals])
        self.leads += ticks * lead * (~hidden & (rivals != self.blocks))
        self.ticks += ticks
        if self.ticks >= 8:
            self.supporters[seat] = np.where(self.leads > 8 * UNIT // 40, rivals, sitting)
            self.trial, self.ticks = (self.trial + 1) % (12 * 4096), 0
            self.leads[:] = 0
