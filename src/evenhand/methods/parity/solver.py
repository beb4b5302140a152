"""The prices that make the most accurate blind rule meet linear limits on the cells' rates.

The rule is ``gain(x) - sum over cells of price * P(cell | x) / P(cell) > 0`` (Menon and Williamson
2018). Newton steps on its dual take their curvature from the estimated memberships, but their
gradient from the rates measured with the true groups, so a poor estimate costs accuracy, not parity.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import expit

from evenhand.measures.verdicts import standard_error
from evenhand.methods.parity.constraints import Cells

MAX_PRICE = 2.0  #: accuracy given up per unit of rate; a limit that costs more is left unmet
_MAX_MOVE = 0.1  #: the most that one step may shift the scores, as a root mean square
_MAX_WORKING = 300
_COPY_ERROR = 0.01  #: however many rows there are, a copy of the rule strays by about this share of a rate
_NEAR = 0.15  #: in standard errors


@dataclass
class Goal:
    """``rate[low] >= target * rate[high]`` by ``z`` standard errors, with optional floors and share."""

    target: float
    z: float = 0.0
    floors: np.ndarray | None = None
    share: float | None = None
    offsets: np.ndarray | float = 0.0  #: how the shipped model's rates differ from the rule's


@dataclass
class Solution:
    prices: np.ndarray
    scores: np.ndarray  #: the rule on each training row; positive is favourable
    decisions: np.ndarray  #: what each row would get as a new row
    rates: np.ndarray  #: each cell's rate among new rows, then that of all rows
    flattery: np.ndarray  #: how far the rates on the training rows are above those
    met: bool


class Solver:
    def __init__(self, cells: Cells, index: np.ndarray, gain: np.ndarray, chances: np.ndarray, doubt: float) -> None:
        """``gain`` is what approving each row at ``index`` earns. ``chances``, which is overwritten, holds
        P(cell | x) as fitted and as if each row had been left out, with a last column of ones for all rows.
        """
        self.cells, self.cell, self.sizes = cells, cells.of_row[index] + 1, np.maximum(cells.sizes(index), 1)
        self.gain, self.doubt = gain.astype(np.float32), doubt
        chances[:, :, :-1] *= (len(gain) / self.sizes).astype(np.float32)
        self.fitted_pulls, self.pulls = chances
        self.softness = np.float32(np.clip(0.15 * len(gain) ** -0.25, 0.005, 0.03))

    def rates(self, decisions: np.ndarray) -> np.ndarray:
        return np.r_[
            np.bincount(self.cell, decisions, self.cells.count + 1)[1:] / self.sizes, decisions.mean()
        ]

    def _limits(self, goal: Goal) -> tuple[sparse.csr_array, np.ndarray]:
        """``matrix @ rates + constants <= 0``: the pairs, then the floors, then the share from both sides."""
        cells, unit = self.cells, sparse.eye_array(self.cells.count + 1, format="csr")
        matrix, constants = [goal.target * unit[cells.high] - unit[cells.low]], [np.zeros(len(cells.low))]
        if goal.floors is not None:
            matrix, constants = [*matrix, -unit[:-1]], [*constants, goal.floors]
        if goal.share is not None:
            matrix, constants = (
                [*matrix, unit[[-1]], -unit[[-1]]],
                [*constants, np.array([-goal.share, goal.share])],
            )
        return sparse.vstack(matrix, format="csr"), np.concatenate(constants)

    def errors(self, rates: np.ndarray) -> np.ndarray:
        """How far each cell's rate in the population may be from the one measured, as a standard error."""
        return np.hypot(self.doubt * standard_error(rates[:-1], self.sizes), _COPY_ERROR * rates[:-1])

    def _limit_errors(self, goal: Goal, rates: np.ndarray, limits: int) -> np.ndarray:
        """The standard error of each limit on a pair, and 0 for the others, which take no margin."""
        errors = self.errors(rates)
        pairs = np.hypot(errors[self.cells.low], goal.target * errors[self.cells.high])
        return np.r_[pairs, np.zeros(limits - len(pairs))]

    def miss(self, goal: Goal, rates: np.ndarray, prices: np.ndarray) -> float:
        """How far a model's rates are from the goal; up to 1 is near enough.

        Falling short of a limit counts twice as much as overshooting all those that have a price.
        """
        matrix, constants = self._limits(goal)
        errors = self._limit_errors(goal, rates, len(constants))
        excess = (matrix @ rates + constants + goal.z * errors) / np.maximum(
            _NEAR * errors, 1e-3 + 4e-3 * (errors == 0)
        )
        if goal.share is not None:  # the cut-off sees to the share
            excess, prices = excess[:-2], prices[:-2]
        return float(max(excess.max(initial=0), -excess[prices > 0].max() / 2 if prices.any() else 0))

    def solve(
        self, goal: Goal, start: Solution | None = None, *, steps: int = 30, tolerance: float = 5e-4
    ) -> Solution:
        matrix, constants = self._limits(goal)
        prices = np.zeros(len(constants)) if start is None else start.prices
        damping, last = 1.0, np.inf
        for step in range(steps + 1):
            scores = self.gain - self.pulls @ (matrix.T @ prices).astype(np.float32)
            soft = expit(scores / self.softness)
            rates = np.clip(self.rates(soft) + goal.offsets, 0, 1)
            excess = matrix @ rates + constants + goal.z * self._limit_errors(goal, rates, len(constants))
            movable = np.where(excess > 0, prices < MAX_PRICE, prices > 0)
            residual, enough = np.abs(excess[movable]).max(initial=0), tolerance * max(2 * rates[-1], 0.05)
            if residual <= enough or step == steps:
                break
            damping, last = (damping / 2 if residual > 1.05 * last else min(1.0, 1.2 * damping)), residual
            prices = self._step(matrix, prices, excess, movable, soft, damping)
        rule = self.gain - self.fitted_pulls @ (matrix.T @ prices).astype(np.float32)
        flattery = self.rates(expit(rule / self.softness)) - self.rates(soft)
        return Solution(prices, rule, scores > 0, rates, flattery, bool(excess.max(initial=0) <= 10 * enough))

    def _step(
        self,
        matrix: sparse.csr_array,
        prices: np.ndarray,
        excess: np.ndarray,
        movable: np.ndarray,
        soft: np.ndarray,
        damping: float,
    ) -> np.ndarray:
        """One Newton step, as a least-squares problem in the prices that are in play."""
        slope = soft * (1 - soft) / (self.softness * len(soft))
        near = np.flatnonzero(slope > 1e-3 * slope.max())
        near, stride = near[:: len(near) // 20_000 + 1], len(near) // 20_000 + 1
        sample = self.pulls[:: len(soft) // 2_000 + 1]
        spread = sample.T @ sample / len(sample)
        curvature = stride * (self.pulls[near].T * slope[near]) @ self.pulls[near] + 0.02 * spread
        working = np.flatnonzero(movable | ((prices < MAX_PRICE) & (excess > -0.01)))
        working = working[np.argsort(-np.abs(excess[working]) * movable[working])[:_MAX_WORKING]]
        limits = matrix[working].toarray()
        system = limits @ curvature @ limits.T
        root = cholesky(system + (1e-3 * system.diagonal().mean() + 1e-4) * np.eye(len(working)))
        wanted = root @ prices[working] + solve_triangular(root, excess[working], trans="T")
        move = np.minimum(nnls(root, wanted, maxiter=30 * len(working))[0], MAX_PRICE) - prices[working]
        shift = limits.T @ move
        moved = prices.copy()
        moved[working] += move * min(damping, _MAX_MOVE / np.sqrt(max(shift @ spread @ shift, 1e-12)))
        return np.where(moved < 1e-6, 0, moved)
