"""Calibrated equalized odds (Pleiss et al. 2017)."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.errors import listing, require_choice
from evenhand.measures.intervals import divide
from evenhand.measures.rates import Tally
from evenhand.methods.after.postprocessor import Postprocessor
from evenhand.methods.base import About
from evenhand.methods.chance import both_rules, draws, expected_tally
from evenhand.methods.steering import by_subgroup, measurable
from evenhand.predictor.rows import Rows

#: Each cost, and the rate whose rows it is measured on.
_COSTS = {"fnr": "fnr", "fpr": "fpr", "weighted": "accuracy"}


class CalibratedOddsClassifier(Postprocessor):
    """Withholds information from the better served subgroups until all bear the same expected error.

    The paper gives a share of each such subgroup its base rate for a score, which keeps scores calibrated.
    The fixed rule moves every score that share of the way there: the same cost, but not calibrated.

    Parameters
    ----------
    cost : the error to even out, with scores read as chances: "fnr", "fpr", or "weighted" for both kinds.
    randomize : withhold by lot, as published.

    Attributes
    ----------
    base_rates_, withheld_ : for each subgroup, its favourable rate and the share withheld.
    """

    about = About(
        "calibrated-odds",
        "after",
        "equal generalised error rates",
        "Pleiss et al. 2017",
        blind=False,
        takes_fitted=True,
    )

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        cost: str = "fnr",
        randomize: bool = False,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_jobs = n_jobs
        self.estimator, self.sensitive = estimator, sensitive
        self.cost, self.randomize = cost, randomize
        self.favorable, self.random_state = favorable, random_state

    def _check(self, rows: Rows) -> None:
        require_choice("cost", self.cost, _COSTS)

    def _cost(self, tally: Tally) -> np.ndarray:
        rate = tally.rate(_COSTS[self.cost])
        return 1 - rate if self.cost == "weighted" else rate

    def _learn(self, rows: Rows, scores: np.ndarray) -> None:
        size = len(self.subgroups_)
        labels = rows.tally(rows.y, size)
        self.base_rates_, self.withheld_ = labels.rate("base_rate"), np.zeros(size)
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
        withheld, shrunk = (
            self.withheld_[rows.groups],
            self._shrink(rows, scores, self.withheld_[rows.groups]),
        )
        chance = (1 - withheld) * (scores >= 0.5) + withheld * (base >= 0.5)
        self.rules_ = both_rules(self.subgroups_, rows, shrunk >= 0.5, chance)
        self.rules_["fixed"]["mean_score_shift"] = float(np.abs(shrunk - scores).mean())

    def _shrink(self, rows: Rows, scores: np.ndarray, share: np.ndarray) -> np.ndarray:
        return (1 - share) * scores + share * self.base_rates_[rows.groups]

    def _adjust(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        share = self.withheld_[rows.groups]
        return self._shrink(
            rows, scores, 1.0 * (draws(rows, self.seed_) < share) if self.randomize else share
        )

    def details(self) -> dict[str, Any]:
        groups = by_subgroup(
            self.subgroups_, cost=self.costs_, base_rate=self.base_rates_, withheld=self.withheld_
        )
        return {"subgroups": groups, **self.rules_}
