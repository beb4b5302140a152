"""For methods whose paper decides by lot: what the lottery is expected to do, and a fixed rule in its place."""

from typing import Any

import numpy as np

from evenhand.groups import Subgroups
from evenhand.measures.goal import Goal, Judgement
from evenhand.measures.rates import Tally, kinds
from evenhand.methods.subgroups import measurable
from evenhand.predictor.rows import Rows
from evenhand.results import jsonable


def expected_tally(rows: Rows, chance: np.ndarray, size: int) -> Tally:
    """The counts to expect when each row is approved with its ``chance``."""
    kind = np.r_[kinds(0, rows.y), kinds(1, rows.y)]
    return Tally.summed(np.tile(rows.groups, 2), size, kind, np.r_[1.0 - chance, chance], None, None)


def summary(subgroups: Subgroups, tally: Tally) -> dict[str, float | None]:
    """Accuracy, worst ratio and equalized odds gap over the subgroups that can be measured."""
    known = tally[subgroups.known]
    ratio = Judgement.of(Goal(), [[known]]).worst_ratio if len(known) else np.nan
    rates = [tally.rate(name)[measurable(subgroups, tally, name)] for name in ("tpr", "fpr")]
    gap = max((np.ptp(rate) for rate in rates if len(rate) > 1), default=np.nan)
    return jsonable(
        {"accuracy": tally.performance()["accuracy"], "worst_ratio": ratio, "equalized_odds_gap": gap}
    )


def both_rules(subgroups: Subgroups, rows: Rows, fixed: np.ndarray, chance: np.ndarray) -> dict[str, Any]:
    """How the fixed decisions fare on these rows, beside what the randomised rule is expected to do."""
    return {
        name: summary(subgroups, expected_tally(rows, approved, len(subgroups)))
        for name, approved in (("fixed", fixed), ("randomised", chance))
    }
