"""The meta-algorithm for classification with fairness constraints (Celis et al. 2019)."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, softmax

from evenhand.errors import require_choice, require_share
from evenhand.measures.intervals import divide
from evenhand.measures.rates import RATES, Tally
from evenhand.methods.base import About, FairClassifier
from evenhand.methods.chance import expected_tally
from evenhand.methods.steering import positions, sample, steered
from evenhand.predictor.rows import Rows
from evenhand.results import jsonable

CONSTRAINED_RATES = [name for name in RATES if name != "base_rate"]
_SAMPLE = 10_000
_WINDOWS = 5
_CORRECTIONS = 5
_SMOOTHING = 0.02
_LARGEST_MULTIPLIER = 5.0


class MetaFairClassifier(FairClassifier):
    """The most accurate rule on estimates of P(label, subgroup | features) that evens out one rate.

    Parameters
    ----------
    rate : the rate, such as "selection_rate", "tpr", "fpr" or "fdr".
    target : the least ratio between two subgroups' rates.

    Attributes
    ----------
    membership_ : the softmax regression of the subgroup on the design columns, the label and a constant.
    payoffs_ : what approval gains, by subgroup and label. The rule approves if it expects a gain.
    ratio_ : the ratio reached on out-of-fold scores.
    """

    about = About("meta-fair", "during", "statistical parity, or the ratio of any rate", "Celis et al. 2019")

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        rate: str = "selection_rate",
        target: float = 0.8,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_jobs = n_jobs
        self.estimator = estimator
        self.sensitive = sensitive
        self.rate = rate
        self.target = target
        self.favorable = favorable
        self.random_state = random_state

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        require_choice("rate", self.rate, CONSTRAINED_RATES)
        require_share("target", self.target, allow_one=True)
        learner, groups = self._learner(), steered(self, rows, self.rate)
        self.model_ = learner.fit(rows)
        rows = rows.replace(groups=positions(rows.groups, groups))
        rows = sample(rows, max(2 * _SAMPLE, 1_000 * len(groups)), rng)
        self.membership_ = _fit_membership(rows, len(groups) + 1)
        joint = self._joint(rows, learner.out_of_fold(rows))
        self.payoffs_, self.ratio_ = Search(joint, rows, self.rate, self.target).best()
        if self.ratio_ < self.target - 0.01:
            self._warn(f"The target {self.target:g} is out of reach; the best ratio was {self.ratio_:.3f}.")

    def _joint(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        """Each row's chance of every subgroup and label."""
        odds = np.ascontiguousarray(rows.design() @ self.membership_[:-2] + self.membership_[-1])
        parts = [
            softmax(odds + label * self.membership_[-2], axis=1) * chance[:, None]
            for label, chance in enumerate((1 - scores, scores))
        ]
        return np.stack(parts, axis=2).reshape(len(rows), -1)

    def _score(self, rows: Rows) -> np.ndarray:
        gain = (self._joint(rows, self.model_.score(rows)) * self.payoffs_).sum(axis=1)
        return (0.5 + gain / (2 * np.abs(self.payoffs_).max())).clip(0, 1)

    def details(self) -> dict[str, Any]:
        return {"rate": self.rate, "ratio": jsonable(self.ratio_)}


def _fit_membership(rows: Rows, size: int) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    design = sparse.hstack([rows.design(), rows.y[:, None]], format="csr")
    weights, present = np.zeros((design.shape[1] + 1, size)), np.unique(rows.groups)
    weights[-1] = np.where(np.isin(np.arange(size), present), 0, -1e3)
    if len(present) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the search corrects for a rough estimate
            fitted = LogisticRegression(tol=1e-3, max_iter=60).fit(design, rows.groups)
        weights[:, present[-len(fitted.coef_) :]] = np.vstack([fitted.coef_.T, fitted.intercept_])
    return weights


@dataclass
class Search:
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
            lowest, highest = np.nanmin(rates) / self.target, np.nanmax(rates)
            for top in np.linspace(min(max(lowest, highest / 10), highest), highest, _WINDOWS):
                self._solve(top)
        ratio, _, payoffs = max(
            self.tried, key=lambda found: (min(np.nan_to_num(found[0]), self.target), found[1])
        )
        return payoffs, ratio

    def _try(self, payoffs: np.ndarray) -> Tally:
        tally = self.rows.tally(self.joint @ payoffs >= 0, self.size)
        rates, performance = tally.rate(self.rate)[:-1], tally.performance()
        ratio = float(divide(rates.min(), rates.max())) if len(rates) > 1 else np.nan
        if not self.tried or 0 < performance["approved"] < 1:
            self.tried.append((ratio, performance["accuracy"], payoffs))
        return tally

    def _solve(self, top: float) -> None:
        """Minimise the dual. The estimates are biased, so each round aims off by what the last one missed."""
        hits, among = (np.isin(np.arange(4), kinds) for kinds in RATES[self.rate][:2])
        bottom = top * (self.target + 0.1 * (1 - self.target))
        # What a row of each kind adds to "hits - bottom × among >= 0" and to "top × among - hits >= 0".
        terms = np.array([hits - bottom * among, top * among - hits])
        on_approval = terms[:, 1::2] - terms[:, ::2]
        effects = np.kron(np.eye(self.size)[:-1], on_approval)
        gains, slopes = self.joint @ self.accuracy, effects @ self.joint.T

        def slack(approved: np.ndarray) -> np.ndarray:
            counts = expected_tally(self.rows, approved, self.size).people[:-1, :4]
            return (counts @ terms.T).ravel() / len(approved)

        multipliers, offsets = np.zeros(len(effects)), slack(np.zeros(len(gains)))
        for _ in range(_CORRECTIONS):
            multipliers = minimize(
                dual,
                multipliers,
                (gains, slopes, offsets),
                "L-BFGS-B",
                jac=True,
                bounds=[(0, _LARGEST_MULTIPLIER * self.size)] * len(effects),
                options={"maxiter": 20, "ftol": 1e-7},
            ).x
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
