"""Reject option classification (Kamiran, Karim and Zhang 2012)."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.errors import InputError, require_choice, require_share
from evenhand.measures.intervals import divide
from evenhand.measures.rates import RATES
from evenhand.methods.after.postprocessor import Postprocessor, recentre, sweep
from evenhand.methods.base import About
from evenhand.methods.steering import by_subgroup, measurable
from evenhand.predictor.rows import Rows
from evenhand.results import jsonable

_WINDOWS = 100


class RejectOptionClassifier(Postprocessor):
    """Overrules the model where it is least sure: for a subgroup that is behind, against one that is ahead.

    Each subgroup's band runs from 0.5 to its own threshold, and is no wider than the target needs.

    Parameters
    ----------
    rate : the rate to even out: "selection_rate", "tpr" or "fpr".
    target : the least ratio between two subgroups' rates.

    Attributes
    ----------
    thresholds_ : the score from which each subgroup is approved.
    ratio_ : the ratio reached on the rows that the rule was learnt from.
    """

    about = About(
        "reject-option",
        "after",
        "statistical parity, or equal opportunity",
        "Kamiran, Karim and Zhang 2012",
        blind=False,
        takes_fitted=True,
    )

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
        self.estimator, self.sensitive = estimator, sensitive
        self.rate, self.target = rate, target
        self.favorable, self.random_state = favorable, random_state

    def _check(self, rows: Rows) -> None:
        require_choice("rate", self.rate, ("selection_rate", "tpr", "fpr"))
        require_share("target", self.target, allow_one=True)
        undefined = np.isnan(rows.tally(rows.y, len(self.subgroups_)).rate(self.rate)) & self.subgroups_.known
        if undefined.any():
            raise InputError(
                f"The rate {self.rate!r} is undefined for the group "
                f"{self.subgroups_.label(undefined.argmax())}, which has no {RATES[self.rate].empty}."
            )

    def _learn(self, rows: Rows, scores: np.ndarray) -> None:
        thresholds, tally = sweep(rows, scores, len(self.subgroups_))
        groups = measurable(self.subgroups_, tally[:, 0], self.rate, everyone=0)
        self.thresholds_, self.ratio_ = np.full(len(self.subgroups_), 0.5), np.nan
        if len(groups) < 2:
            return
        by_width = np.argsort(np.abs(thresholds[1:-1] - 0.5), kind="stable") + 1
        tally = tally[groups][:, by_width]
        rates, right, each = tally.rate(self.rate), tally.share("accuracy").hits, np.arange(len(groups))
        # Hold all rates in one window after another. Of equally good thresholds the first is the narrowest.
        tops = np.linspace(rates[:, 0].min(), rates[:, 0].max(), _WINDOWS)
        choices = [np.abs(rates - rates.clip(self.target * top, top)).argmin(axis=1) for top in tops]
        ratios = [float(divide(rates[each, choice].min(), rates[each, choice].max())) for choice in choices]
        reached = np.minimum(np.nan_to_num(ratios), self.target)
        best = np.lexsort(([right[each, choice].sum() for choice in choices], reached))[-1]
        if rates[:, 0].min() >= self.target * rates[:, 0].max():
            best = -1  # the highest window already holds every rate, so no band is needed
        self.thresholds_[groups], self.ratio_ = thresholds[by_width[choices[best]]], ratios[best]
        if self.ratio_ < self.target - 0.01:
            self._warn(f"No bands reach the target {self.target:g}; the best ratio was {self.ratio_:.3f}.")

    def _adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        return recentre(scores, self.thresholds_[rows.groups])

    def details(self) -> dict[str, Any]:
        thresholds = by_subgroup(self.subgroups_, threshold=self.thresholds_)
        return {"rate": self.rate, "ratio": jsonable(self.ratio_), "thresholds": thresholds}
