"""Fairness scorers for ``cross_validate`` and ``GridSearchCV``."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.errors import InputError, require_choice
from evenhand.groups import Subgroups, distinct
from evenhand.measures.contrasts import GAPS, contrast
from evenhand.measures.rates import Tally
from evenhand.measures.verdicts import Standing
from evenhand.preparing.inputs import read_labels, to_frame
from evenhand.rules import sensitive_rules
from evenhand.values import key

_RATIOS = {
    "worst_ratio": "selection_rate",
    "impact_ratio": "selection_rate",
    "tpr_ratio": "tpr",
    "fpr_ratio": "fpr",
}


@dataclass(frozen=True)
class Scorer:
    """Made by ``scorer``."""

    measure: str
    sensitive: Any
    favorable: Any

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        method = estimator[-1] if hasattr(estimator, "steps") else estimator
        sensitive = getattr(method, "sensitive", None) if self.sensitive is None else self.sensitive
        favorable = getattr(method, "favorable", None) if self.favorable is None else self.favorable
        frame = to_frame(X)
        subgroups, groups = Subgroups.fit(frame, sensitive_rules(sensitive, frame.columns))
        classes, positive, labels = read_labels(y, favorable, len(frame), must_know=True)
        codes, values, _ = distinct(to_frame(np.asarray(estimator.predict(X))[:, None])["x0"])
        if not {key(value) for value in values} <= {key(label) for label in classes}:
            raise InputError("The estimator's predictions are not among the labels of y.")
        decisions = np.array([key(value) == key(classes[positive]) for value in values])[codes]
        tally = Tally.of(groups, len(subgroups), decisions, labels)[subgroups.known]
        standing = Standing.of(tally.share(_RATIOS.get(self.measure, "selection_rate")))
        if self.measure in _RATIOS or not standing.comparable:
            return standing.worst_ratio
        large = np.flatnonzero(standing.sizeable)
        first, second = (large[side] for side in np.triu_indices(len(large), 1))
        gaps = np.abs(contrast(tally[first], tally[second], labelled=True)[self.measure].value)
        return -float(gaps.max())


def scorer(measure: str = "worst_ratio", *, sensitive: Any = None, favorable: Any = None) -> Scorer:
    """A scorer of the worst pair of sizeable subgroups. Higher is better, so a gap comes back negated.

    Parameters
    ----------
    measure : "worst_ratio", "tpr_ratio", "fpr_ratio", or a gap by its name in an audit, such as
        "parity_difference" or "equalized_odds_gap". An undefined measure scores NaN.
    sensitive, favorable : as for the methods. By default, those of the estimator being scored.
    """
    require_choice("measure", measure, [*_RATIOS, *GAPS])
    return Scorer(measure, sensitive, favorable)
