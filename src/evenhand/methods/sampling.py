"""The rows that a solver gets: how many, and in what order."""

import numpy as np

from evenhand.predictor.lottery import draws
from evenhand.predictor.rows import Rows, hold_out


def sample(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """About ``size`` rows at most, with every cell in proportion and none left empty."""
    return rows if len(rows) <= size else rows.take(~hold_out(rows.cells, 1 - size / len(rows), rng))


def in_fixed_order(rows: Rows) -> Rows:
    """The rows in an order set by their contents, for a solver that would magnify rounding in its sums."""
    return rows.take(np.argsort(draws(rows, 0) + rows.y, kind="stable"))
