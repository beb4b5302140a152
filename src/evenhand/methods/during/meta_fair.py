"""The meta-algorithm for classification with fairness constraints (Celis et al. 2019)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from evenhand.measures.goal import GOALS
from evenhand.measures.intervals import divide
from evenhand.measures.rates import RATES, Tally
from evenhand.methods.base import About, LearnerClassifier
from evenhand.methods.randomised import expected_tally
from evenhand.methods.sampling import sample
from evenhand.methods.settings import classifier
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows, positions
from evenhand.predictor.score_maps import ExpectedPayoff, joint_chances
from evenhand.quiet import without_convergence_warnings

_OF_ONE_RATE = tuple(name for name, rates in GOALS.items() if len(rates) == 1)
_SAMPLE = 10_000
_WINDOWS = 5
_CORRECTIONS = 5
_SMOOTHING = 0.02
_LARGEST_MULTIPLIER = 5.0


@classifier
class MetaFairClassifier(LearnerClassifier):
    """The most accurate rule on estimates of P(label, subgroup | features) that evens out one rate.

    Parameters
    ----------
    {Parameters}
    rate : str, default="selection_rate"
        The rate, such as "tpr", "fpr" or "fdr", or any name of a goal that has one rate.
    target : float, default=0.8
        The least ratio between two subgroups' rates.

    Attributes
    ----------
    {Attributes}
    membership_ : numpy.ndarray
        The softmax regression of the subgroup on the design columns, the label and a constant.
    payoffs_ : numpy.ndarray
        What approval gains, by subgroup and label. The rule approves if it expects a gain.
    ratio_ : float
        The ratio reached on out-of-fold scores.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.MetaFairClassifier("logistic", target=0.7, sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.ratio_ >= 0.7
    True
    """

    about = About(
        "meta-fair",
        "during",
        "statistical parity, or the ratio of any rate",
        "Celis et al. 2019",
        goals=_OF_ONE_RATE,
    )

    rate: str = "selection_rate"
    target: float = 0.8

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        goal = self._goal()
        learner = self._learner()
        groups = self._constrained(rows, goal.rates[0])
        node = learner.fit(rows)
        rows = rows.replace(groups=positions(rows.groups, groups))
        rows = sample(rows, max(2 * _SAMPLE, 1_000 * len(groups)), rng)
        self.membership_ = _fit_membership(rows, len(groups) + 1)
        joint = joint_chances(self.membership_, rows, learner.out_of_fold(rows))
        self.payoffs_, self.ratio_ = WindowSearch(joint, rows, goal.rates[0], goal.target).best()
        if self.ratio_ < self.target - 0.01:
            self._warn(f"The target {self.target:g} is out of reach; the best ratio was {self.ratio_:.3f}.")
        return ExpectedPayoff(node, self.membership_, self.payoffs_)

    def _details(self) -> dict[str, Any]:
        return {"rate": self._goal().rates[0], "ratio": self.ratio_}


def _fit_membership(rows: Rows, size: int) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    design = sparse.hstack([rows.design(), rows.y[:, None]], format="csr")
    weights = np.zeros((design.shape[1] + 1, size))
    present = np.unique(rows.groups)
    weights[-1] = np.where(np.isin(np.arange(size), present), 0, -1e3)
    if len(present) > 1:
        with without_convergence_warnings():  # the search corrects for a rough estimate
            fitted = LogisticRegression(tol=1e-3, max_iter=60).fit(design, rows.groups)
        weights[:, present[-len(fitted.coef_) :]] = np.vstack([fitted.coef_.T, fitted.intercept_])
    return weights


@dataclass
class WindowSearch:
    """The paper's search: hold all rates in one window after another, and keep the best rule.

    Within a window the constraints are linear. The last subgroup is everyone who is not constrained.
    """

    joint: np.ndarray
    rows: Rows
    rate: str
    target: float

    def __post_init__(self) -> None:
        self.size = self.joint.shape[1] // 2
        self.accuracy = np.tile([-1.0, 1.0], self.size)
        self.tried: list[tuple[float, float, np.ndarray]] = []

    def best(self) -> tuple[np.ndarray, float]:
        rates = self._try(self.accuracy).rate(self.rate)[:-1]
        if self.tried[0][0] < self.target:
            lowest = np.nanmin(rates) / self.target
            highest = np.nanmax(rates)
            for top in np.linspace(min(max(lowest, highest / 10), highest), highest, _WINDOWS):
                self._solve(top)
        ratio, _, payoffs = max(
            self.tried, key=lambda found: (min(np.nan_to_num(found[0]), self.target), found[1])
        )
        return payoffs, ratio

    def _try(self, payoffs: np.ndarray) -> Tally:
        tally = self.rows.tally(self.joint @ payoffs >= 0, self.size)
        rates = tally.rate(self.rate)[:-1]
        performance = tally.performance()
        ratio = float(divide(rates.min(), rates.max())) if len(rates) > 1 else np.nan
        if not self.tried or 0 < performance["approved"] < 1:
            self.tried.append((ratio, performance["accuracy"], payoffs))
        return tally

    def _solve(self, top: float) -> None:
        """Minimise the dual. The estimates are biased, so each round corrects by what the last one missed."""
        hits, among = (np.isin(np.arange(4), kinds) for kinds in RATES[self.rate][:2])
        bottom = top * (self.target + 0.1 * (1 - self.target))
        # What a row of each kind adds to "hits - bottom × among >= 0" and to "top × among - hits >= 0".
        terms = np.array([hits - bottom * among, top * among - hits])
        on_approval = terms[:, 1::2] - terms[:, ::2]
        effects = np.kron(np.eye(self.size)[:-1], on_approval)
        gains = self.joint @ self.accuracy
        slopes = effects @ self.joint.T

        def slack(approved: np.ndarray) -> np.ndarray:
            counts = expected_tally(self.rows, approved, self.size).people[:-1, :4]
            return (counts @ terms.T).ravel() / len(approved)

        multipliers = np.zeros(len(effects))
        offsets = slack(np.zeros(len(gains)))
        bounds = [(0, _LARGEST_MULTIPLIER * self.size)] * len(effects)
        solve = partial(
            minimize, method="L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": 20, "ftol": 1e-7}
        )
        for _ in range(_CORRECTIONS):
            multipliers = solve(dual, multipliers, (gains, slopes, offsets)).x
            self._try(self.accuracy + multipliers @ effects)
            margins = gains + multipliers @ slopes
            offsets = slack(1.0 * (margins >= 0)) - slopes @ expit(margins / _SMOOTHING) / len(gains)


def dual(
    multipliers: np.ndarray, gains: np.ndarray, slopes: np.ndarray, offsets: np.ndarray
) -> tuple[float, np.ndarray]:
    """The Lagrangian at its best rule, with the kink at a gain of zero rounded off, and its gradient."""
    margins = (gains + multipliers @ slopes) / _SMOOTHING
    tail = np.exp(-np.minimum(np.abs(margins), 40))
    value = _SMOOTHING * (np.maximum(margins, 0) + np.log1p(tail)).mean() + multipliers @ offsets
    return value, slopes @ (np.where(margins > 0, 1, tail) / (1 + tail)) / len(gains) + offsets
