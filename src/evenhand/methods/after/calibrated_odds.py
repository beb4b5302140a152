"""Calibrated equalized odds (Pleiss et al. 2017)."""

from typing import Any, ClassVar

import numpy as np

from evenhand.errors import listing
from evenhand.measures.intervals import divide
from evenhand.measures.rates import Tally
from evenhand.methods.after.postprocessor import Postprocessor
from evenhand.methods.base import About
from evenhand.methods.randomised import both_rules, expected_tally
from evenhand.methods.settings import Limits, classifier
from evenhand.methods.subgroups import by_subgroup, measurable
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.predictor.score_maps import Shrinkage

#: Each cost, and the rate whose rows it is measured on.
_COSTS = {"fnr": "fnr", "fpr": "fpr", "weighted": "accuracy"}


@classifier
class CalibratedOddsClassifier(Postprocessor):
    """Withholds information from the better served subgroups until all bear the same expected error.

    The paper gives a share of each such subgroup its base rate for a score, which keeps scores calibrated.
    The fixed rule moves every score that share of the way there: the same cost, but not calibrated.

    Parameters
    ----------
    {Parameters}
    cost : {"fnr", "fpr", "weighted"}, default="fnr"
        The error to even out, with scores read as chances. "weighted" counts both kinds.
    randomize : bool, default=False
        Withhold by lot, as published.

    Attributes
    ----------
    {Attributes}
    base_rates_ : numpy.ndarray
        Each subgroup's favourable rate.
    withheld_ : numpy.ndarray
        The share withheld from each.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.CalibratedOddsClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> float(model.withheld_.min())
    0.0
    """

    about = About(
        "calibrated-odds",
        "after",
        "equal generalised error rates",
        "Pleiss et al. 2017",
        blind=False,
        takes_fitted=True,
    )
    _limits: ClassVar[Limits] = {"cost": tuple(_COSTS)}

    cost: str = "fnr"
    randomize: bool = False

    def _cost(self, tally: Tally) -> np.ndarray:
        rate = tally.rate(_COSTS[self.cost])
        return 1 - rate if self.cost == "weighted" else rate

    def _learn(self, node: Node, rows: Rows, scores: np.ndarray) -> Shrinkage:
        size = len(self.subgroups_)
        labels = rows.tally(rows.y, size)
        self.base_rates_ = labels.rate("base_rate")
        self.withheld_ = np.zeros(size)
        base = self.base_rates_[rows.groups]
        self.costs_, trivial = (self._cost(expected_tally(rows, given, size)) for given in (scores, base))
        groups = measurable(self.subgroups_, labels, _COSTS[self.cost])
        shortfall = self.costs_[groups].max(initial=0) - self.costs_[groups]
        room = (trivial - self.costs_)[groups]
        self.withheld_[groups] = np.nan_to_num(divide(shortfall, room)).clip(0, 1)
        if len(stuck := groups[(shortfall > 0) & (shortfall >= room)]):
            self._warn(
                f"Equal costs are out of reach: even with its base rate as everyone's score, the cost stays "
                f"lower for {listing(map(self.subgroups_.label, stuck), 4)}."
            )
        withheld = self.withheld_[rows.groups]
        shrunk = Shrinkage(node, self.base_rates_, self.withheld_).adjust(rows, scores)
        chance = (1 - withheld) * (scores >= 0.5) + withheld * (base >= 0.5)
        self.rules_ = both_rules(self.subgroups_, rows, shrunk >= 0.5, chance)
        self.rules_["fixed"]["mean_score_shift"] = float(np.abs(shrunk - scores).mean())
        return Shrinkage(node, self.base_rates_, self.withheld_, self.seed_ if self.randomize else None)

    def _details(self) -> dict[str, Any]:
        groups = by_subgroup(
            self.subgroups_, cost=self.costs_, base_rate=self.base_rates_, withheld=self.withheld_
        )
        return {"subgroups": groups, **self.rules_}
