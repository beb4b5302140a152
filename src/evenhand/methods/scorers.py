"""Fairness scorers for ``cross_validate`` and ``GridSearchCV``."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.errors import InputError, require_choice
from evenhand.groups import Subgroups, distinct
from evenhand.measures.contrasts import GAPS, contrast
from evenhand.measures.goal import NAMES, Goal, Judgement, spelling
from evenhand.measures.rates import Tally
from evenhand.measures.verdicts import Standing
from evenhand.preparing.inputs import read_labels, to_frame
from evenhand.rules import sensitive_rules
from evenhand.values import key


@dataclass(frozen=True)
class FairnessScorer:
    """Made by ``scorer``."""

    measure: Goal | str  #: a goal's worst ratio, or the name of a gap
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

        def tally_of(among: Any) -> Tally:
            return Tally.of(groups[among], len(subgroups), decisions[among], labels[among])[subgroups.known]

        if isinstance(self.measure, Goal):
            tallies = [tally_of(among) for among in _strata(frame, self.measure)]
            return Judgement.of(self.measure, [tallies]).worst_ratio
        tally = tally_of(slice(None))
        standing = Standing.of(tally.share("selection_rate"))
        if not standing.comparable:
            return np.nan
        large = np.flatnonzero(standing.sizeable)
        first, second = (large[side] for side in np.triu_indices(len(large), 1))
        gaps = np.abs(contrast(tally[first], tally[second], labelled=True)[self.measure].value)
        return -float(gaps.max())


def _strata(frame: Any, goal: Goal) -> list[Any]:
    """The rows of each of a goal's strata."""
    if not goal.strata:
        return [slice(None)]
    strata, codes = Subgroups.fit(frame, sensitive_rules(list(goal.strata), frame.columns))
    return [codes == stratum for stratum in np.flatnonzero(strata.known)]


def scorer(
    measure: Goal | str = "worst_ratio", *, sensitive: Any = None, favorable: Any = None
) -> FairnessScorer:
    """Make a scorer of the worst pair of sizeable subgroups, for scikit-learn's model selection.

    Parameters
    ----------
    measure : Goal or str, default="worst_ratio"
        A goal or any name of one, such as "tpr_ratio" or "equalized-odds", for its worst ratio. Or a gap
        by its name in an audit, such as "parity_difference" or "equalized_odds_gap".
    sensitive : str, int or list of them, optional
        The sensitive columns. By default, those of the estimator being scored.
    favorable : label, optional
        The favourable class. By default, that of the estimator being scored.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)``. Higher is better, so a gap is negated. An undefined measure is NaN.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.UnmitigatedClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> eh.scorer("equal_opportunity")(model, data.X, data.y) < 0.8
    True
    """
    if not isinstance(measure, Goal):
        name = spelling(measure)
        require_choice("measure", name, [*NAMES, *GAPS])
        measure = Goal(name) if name in NAMES else name
    return FairnessScorer(measure, sensitive, favorable)
