"""Which blocks may support a pixel, and how they are grouped into cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.config.cpb import CpbParameters

CELLS_PER_PAIR = 2  # so that a pixel's pool is the better half of the cells


class Blocks(NamedTuple):
    """A lattice: block number r * len(lefts) + c has its corner at (tops[r], lefts[c])."""

    size: tuple[int, int]  # height, width
    tops: NDArray[np.intp]
    lefts: NDArray[np.intp]
    # A pixel takes at most one block from a cell, so one object cannot cover all that it has.
    cells: NDArray[np.uint16]
    supporters: int
    spares: int


def lay_out_blocks(height: int, width: int, parameters: CpbParameters) -> Blocks:
    """Tile the frame with whole blocks, and thin a large one evenly so that training is linear."""
    size = min(parameters.block_height, height), min(parameters.block_width, width)
    tiles = height // size[0], width // size[1]
    rows, columns = _grid_within(tiles, parameters.max_candidates)
    tops = (2 * np.arange(rows) + 1) * tiles[0] // (2 * rows) * size[0]
    lefts = (2 * np.arange(columns) + 1) * tiles[1] // (2 * columns) * size[1]

    pool = parameters.supporters + parameters.spares
    down, across = rows, columns
    if parameters.spread_supporters:
        down, across = _grid_within((rows, columns), CELLS_PER_PAIR * pool)
    cells = np.add.outer(
        np.arange(rows) * down // rows * across, np.arange(columns) * across // columns
    )
    # A tiny frame has too few cells for a whole pool.
    supporters = min(parameters.supporters, down * across)
    spares = min(parameters.spares, down * across - supporters) if parameters.hod else 0
    return Blocks(size, tops, lefts, cells.astype(np.uint16).ravel(), supporters, spares)


def _grid_within(grid: tuple[int, int], most: int) -> tuple[int, int]:
    """Shrink a grid to at most so many places, keeping its shape."""
    rows, columns = grid
    kept_rows = min(max(round(math.sqrt(most * rows / columns)), 1), rows, most)
    return grid if rows * columns <= most else (kept_rows, min(most // kept_rows, columns))
