"""Reject option classification (Kamiran, Karim and Zhang 2012)."""

from typing import Any

import numpy as np

from evenhand.errors import InputError
from evenhand.measures.intervals import divide
from evenhand.measures.rates import RATES
from evenhand.methods.after.postprocessor import Postprocessor, sweep
from evenhand.methods.base import About
from evenhand.methods.settings import classifier
from evenhand.methods.subgroups import by_subgroup, measurable
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.predictor.score_maps import GroupThreshold

_WINDOWS = 100


@classifier
class RejectOptionClassifier(Postprocessor):
    """Overrules the model where it is least sure: for a subgroup that is behind, against one that is ahead.

    Each subgroup's band runs from 0.5 to its own threshold, and is no wider than the target needs.

    Parameters
    ----------
    {Parameters}
    rate : str, default="selection_rate"
        The rate to even out: that, "tpr" or "fpr". Any name of these goals will do.
    target : float, default=0.8
        The least ratio between two subgroups' rates.

    Attributes
    ----------
    {Attributes}
    thresholds_ : numpy.ndarray
        The score from which each subgroup is approved.
    ratio_ : float
        The ratio reached on the rows that the rule was learnt from.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.RejectOptionClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.ratio_ >= 0.8
    True
    """

    about = About(
        "reject-option",
        "after",
        "statistical parity, or equal opportunity",
        "Kamiran, Karim and Zhang 2012",
        blind=False,
        takes_fitted=True,
        goals=("selection", "equal_opportunity", "predictive_equality"),
    )

    rate: str = "selection_rate"
    target: float = 0.8

    @property
    def _rate(self) -> str:
        return self._goal().rates[0]

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        undefined = (
            np.isnan(rows.tally(rows.y, len(self.subgroups_)).rate(self._rate)) & self.subgroups_.known
        )
        if undefined.any():
            raise InputError(
                f"The rate {self._rate!r} is undefined for the group "
                f"{self.subgroups_.label(undefined.argmax())}, which has no {RATES[self._rate].empty}."
            )
        return super()._fit(rows, rng)

    def _learn(self, node: Node, rows: Rows, scores: np.ndarray) -> GroupThreshold:
        thresholds, tally = sweep(rows, scores, len(self.subgroups_))
        groups = measurable(self.subgroups_, tally[:, 0], self._rate, everyone=0)
        self.thresholds_ = np.full(len(self.subgroups_), 0.5)
        self.ratio_ = np.nan
        if len(groups) < 2:
            return GroupThreshold(node, self.thresholds_)
        by_width = np.argsort(np.abs(thresholds[1:-1] - 0.5), kind="stable") + 1
        tally = tally[groups][:, by_width]
        rates = tally.rate(self._rate)
        right = tally.share("accuracy").hits
        each = np.arange(len(groups))
        # Hold all rates in one window after another. Of equally good thresholds the first is the narrowest.
        tops = np.linspace(rates[:, 0].min(), rates[:, 0].max(), _WINDOWS)
        choices = [np.abs(rates - rates.clip(self.target * top, top)).argmin(axis=1) for top in tops]
        ratios = [float(divide(rates[each, choice].min(), rates[each, choice].max())) for choice in choices]
        reached = np.minimum(np.nan_to_num(ratios), self.target)
        best = np.lexsort(([right[each, choice].sum() for choice in choices], reached))[-1]
        if rates[:, 0].min() >= self.target * rates[:, 0].max():
            best = -1  # the highest window already holds every rate, so no band is needed
        self.thresholds_[groups] = thresholds[by_width[choices[best]]]
        self.ratio_ = ratios[best]
        if self.ratio_ < self.target - 0.01:
            self._warn(f"No bands reach the target {self.target:g}; the best ratio was {self.ratio_:.3f}.")
        return GroupThreshold(node, self.thresholds_)

    def _details(self) -> dict[str, Any]:
        thresholds = by_subgroup(self.subgroups_, threshold=self.thresholds_)
        return {"rate": self._rate, "ratio": self.ratio_, "thresholds": thresholds}
