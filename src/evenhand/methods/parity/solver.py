"""The prices that make the most accurate blind rule meet linear limits on the cells' rates.

The rule is ``gain(x) - sum over cells of price * P(cell | x) / P(cell) > 0`` (Menon and Williamson
2018). Newton steps on its dual take their curvature from the estimated memberships, but their
gradient from the rates measured with the true groups, so a poor estimate costs accuracy, not parity.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import expit

from evenhand.measures.verdicts import standard_error
from evenhand.methods.parity.constraints import Cells

MAX_PRICE = 2.0  #: accuracy given up per unit of rate; a limit that costs more is left unmet
_LIFT_PRICE = 4.0  #: the same for a small subgroup, as a multiple of its share of the rows
_ALL_LIFTS = 0.03  #: and for all small subgroups together
_MAX_MOVE = 0.2  #: the most that one step may shift any cell's scores, as a root mean square
_MAX_WORKING = 300
_CURVATURE_VALUES = 600_000  #: it only steers, so with many cells fewer rows are read for it
_BLUR = 0.08  #: two rules are compared this softly, or the few rows on the boundary would add their noise
_NEAR = 0.15  #: in standard errors


@dataclass
class Requirement:
    """``rate[low] >= target * rate[high]`` by ``z`` standard errors, with optional floors and share."""

    target: float
    z: float = 0.0
    floors: np.ndarray | None = None
    share: float | None = None
    offsets: np.ndarray | float = 0.0  #: how the shipped model's rates differ from the rule's


class Doubt(NamedTuple):
    """How far a rate measured in training may be from the shipped model's rate in the population."""

    sampling: float  #: as a multiple of the binomial error
    copying: float  #: as a share of the rate, however many rows there are


class Limits(NamedTuple):
    """``matrix @ rates + constants <= 0``."""

    matrix: sparse.csr_array
    constants: np.ndarray
    caps: np.ndarray  #: the highest price of each
    binding: np.ndarray  #: False for one that is only pursued while it is cheap


@dataclass
class Solution:
    prices: np.ndarray
    scores: np.ndarray  #: the rule on each training row; positive is favourable
    decisions: np.ndarray  #: what each row would get as a new row
    rates: np.ndarray  #: each cell's rate among new rows, then that of all rows
    flattery: np.ndarray  #: how far the rates on the training rows are above those
    met: bool


class Solver:
    def __init__(
        self, cells: Cells, index: np.ndarray, gain: np.ndarray, chances: np.ndarray, doubt: Doubt
    ) -> None:
        """``gain`` is what approving each row at ``index`` earns. ``chances``, which is overwritten, holds
        P(cell | x), with a last column of ones for all rows. Both come twice: as fitted, and as if each
        row had been left out.
        """
        self.cells, self.cell, self.sizes = cells, cells.of_row[index] + 1, np.maximum(cells.sizes(index), 1)
        (self.fitted_gain, self.gain), self.doubt = gain.astype(np.float32), doubt
        chances[:, :, :-1] *= (len(index) / self.sizes).astype(np.float32)
        self.fitted_pulls, self.pulls = chances
        sample = self.pulls[:: len(index) // 2_000 + 1].astype(float)
        self.spread = sample.T @ sample / len(sample)
        self.softness = np.float32(np.clip(0.15 * len(index) ** -0.25, 0.005, 0.03))

    def rates(self, decisions: np.ndarray) -> np.ndarray:
        return np.r_[
            np.bincount(self.cell, decisions, self.cells.count + 1)[1:] / self.sizes, decisions.mean()
        ]

    def _limits(self, goal: Requirement) -> Limits:
        """The pairs, then the floors, then the share from both sides."""
        cells, unit = self.cells, sparse.eye_array(self.cells.count + 1, format="csr")
        matrix, constants = [goal.target * unit[cells.high] - unit[cells.low]], [np.zeros(len(cells.low))]
        lifted = self.sizes[cells.low] / len(self.gain) * cells.is_lift
        caps = np.where(
            cells.is_lift, lifted * min(_LIFT_PRICE, _ALL_LIFTS / max(lifted.sum(), 1e-9)), MAX_PRICE
        )
        if goal.floors is not None:
            firm = np.concatenate([np.empty(0, dtype=np.intp), *cells.firm])
            matrix.append(-unit[firm])
            constants.append(goal.floors[firm])
        if goal.share is not None:
            matrix += [unit[[-1]], -unit[[-1]]]
            constants.append(np.array([-goal.share, goal.share]))
        others = sum(map(len, constants[1:]))
        binding = np.r_[~cells.is_lift, np.ones(others, dtype=bool)]
        return Limits(
            sparse.vstack(matrix, format="csr"),
            np.concatenate(constants),
            np.r_[caps, np.full(others, MAX_PRICE)],
            binding,
        )

    def errors(self, rates: np.ndarray) -> np.ndarray:
        """How far each cell's rate in the population may be from the one measured, as a standard error."""
        return np.hypot(
            self.doubt.sampling * standard_error(rates[:-1], self.sizes), self.doubt.copying * rates[:-1]
        )

    def _excess(self, goal: Requirement, limits: Limits, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each limit is overstepped, margin included, and the error that sets its margin."""
        each, errors = self.errors(rates), np.zeros(len(limits.caps))
        errors[: len(self.cells.low)] = np.hypot(each[self.cells.low], goal.target * each[self.cells.high])
        return limits.matrix @ rates + limits.constants + goal.z * errors * limits.binding, errors

    def miss(self, goal: Requirement, rates: np.ndarray, prices: np.ndarray) -> float:
        """How far a model's rates are from the goal; up to 1 is near enough.

        Falling short of a limit counts twice as much as overshooting all those that have a price.
        """
        limits = self._limits(goal)
        excess, errors = self._excess(goal, limits, rates)
        excess /= np.where(errors > 0, _NEAR * errors, 5e-3)
        counted = limits.binding.copy()
        counted[len(counted) - 2 * (goal.share is not None) :] = False  # the cut-off sees to the share
        priced = excess[counted & (prices > 0)]
        return float(max(excess[counted].max(initial=0), -priced.max() / 2 if len(priced) else 0))

    def solve(
        self, goal: Requirement, start: Solution | None = None, *, steps: int = 50, tolerance: float = 5e-4
    ) -> Solution:
        limits = self._limits(goal)
        prices = np.zeros(len(limits.caps)) if start is None else start.prices
        damping, last = 1.0, np.inf
        for step in range(steps + 1):
            by_cell = (limits.matrix.T @ prices).astype(np.float32)
            scores = self.gain - self.pulls @ by_cell
            soft = expit(scores / self.softness)
            rates = np.clip(self.rates(soft) + goal.offsets, 0, 1)
            excess, _ = self._excess(goal, limits, rates)
            urgency = np.abs(excess) * np.where(excess > 0, prices < limits.caps, prices > 0)
            urgency[~limits.binding] /= 50
            residual, enough = urgency.max(initial=0), tolerance * max(2 * rates[-1], 0.05)
            too_dear = (limits.binding & (prices >= limits.caps) & (excess > 10 * enough)).any()
            if residual <= enough or too_dear or step == steps:
                break
            damping, last = (
                (max(0.1, damping / 2) if residual > 1.05 * last else min(1.0, 1.4 * damping)),
                residual,
            )
            working = self._in_play(prices, excess)
            prices = self._step(limits, prices, excess, working, soft, damping)
        rule = self.fitted_gain - self.fitted_pulls @ by_cell
        flattery = self.rates(expit(rule / _BLUR) - expit(scores / _BLUR))
        met = bool(excess[limits.binding].max(initial=0) <= 10 * enough)
        return Solution(prices, rule, scores > 0, rates, flattery, met)

    def _in_play(self, prices: np.ndarray, excess: np.ndarray) -> np.ndarray:
        """The limits that a step may reprice. Of many pairs: the dearest, and each cell's worst on either side."""
        playing = (prices > 0) | (excess > -0.01)
        if playing.sum() > _MAX_WORKING:
            pairs = np.flatnonzero(~self.cells.is_lift)
            worst = pairs[np.argsort(-excess[pairs], kind="stable")]
            playing[pairs] = False
            for side in (self.cells.low, self.cells.high):
                playing[worst[np.unique(side[worst], return_index=True)[1]]] = True
            dearest = np.argsort(-prices, kind="stable")[:_MAX_WORKING]
            playing[dearest[prices[dearest] > 0]] = True
        return np.flatnonzero(playing)

    def _step(
        self,
        limits: Limits,
        prices: np.ndarray,
        excess: np.ndarray,
        working: np.ndarray,
        soft: np.ndarray,
        damping: float,
    ) -> np.ndarray:
        """One Newton step, as a least-squares problem in the prices that are in play."""
        slope = soft * (1 - soft) / (self.softness * len(soft))
        near = np.flatnonzero(slope > 1e-3 * slope.max())
        stride = len(near) // min(20_000, _CURVATURE_VALUES // self.pulls.shape[1]) + 1
        near = near[::stride]
        # In double precision, or rounding could leave the system without a Cholesky factor.
        edge = self.pulls[near] * np.sqrt(stride * slope[near], dtype=float)[:, None]
        curvature = edge.T @ edge + 0.02 * self.spread
        matrix = limits.matrix[working]
        system = matrix @ (matrix @ curvature).T
        root = cholesky(system + np.diag(2e-3 * system.diagonal() + 1e-4))
        wanted = root @ prices[working] + solve_triangular(root, excess[working], trans="T")
        best = _within(root, wanted, limits.caps[working])
        shifts = self.pulls @ (matrix.T @ (best - prices[working])).astype(np.float32)
        largest = np.sqrt(max(self.rates(shifts**2).max(), 1e-12))
        moved = prices.copy()
        moved[working] += (best - prices[working]) * min(damping, _MAX_MOVE / largest)
        return np.where(moved < 1e-7, 0, np.where(moved > 0.98 * limits.caps, limits.caps, moved))


def _within(matrix: np.ndarray, wanted: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """Least squares from zero up to ``caps``. What overshoots is held at its cap, and the rest solved anew."""
    found, free = caps.copy(), np.ones(len(caps), dtype=bool)
    while free.any():
        rest = wanted - matrix[:, ~free] @ caps[~free]
        found[free] = nnls(matrix[:, free], rest, maxiter=30 * len(caps))[0]
        if not (over := found > caps).any():
            break
        found[over], free[over] = caps[over], False
    return found
