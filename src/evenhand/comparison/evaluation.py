"""The measures of a model's decisions on rows that it did not train on."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.auditing import audit_decisions
from evenhand.auditing.records import records
from evenhand.comparison.task import Task
from evenhand.diagnostics.consistency import Neighbours
from evenhand.measures.contrasts import contrast
from evenhand.measures.rates import Tally
from evenhand.measures.verdicts import Standing
from evenhand.methods.base import FairClassifier
from evenhand.predictor.encoding import Encoder
from evenhand.results import jsonable

#: The thesis's measures of a pair of subgroups, and the gap that cannot cancel as average odds can.
PAIR_MEASURES = (
    "impact_ratio",
    "parity_difference",
    "average_odds_difference",
    "equalized_odds_gap",
    "predictive_parity_difference",
)
MOST_PAIRED = 20  #: with more subgroups than this, only the largest are paired
#: Consistency is taken on a sample of people. Each is compared with every row, so a long table gets fewer.
_QUERIES, _COMPARISONS = (1_000, 4_000), 60_000_000


def extreme_pair(task: Task) -> tuple[int, int]:
    """The sizeable subgroups with the lowest and the highest share of favourable labels."""
    known = np.flatnonzero(task.subgroups.known)
    standing = Standing.of(task.tally(task.y)[known].share("base_rate"))
    return int(known[standing.lowest]), int(known[standing.reference])


class Evaluation:
    """Test rows, ready to measure any number of models. They share one search for neighbours."""

    def __init__(self, test: Task, pair: tuple[int, int]) -> None:
        self.test, self.pair = test, pair
        features = test.X.drop(columns=test.subgroups.columns)
        queries = int(np.clip(_COMPARISONS // len(test), *_QUERIES))
        self.neighbours = Neighbours.of(*Encoder.fit(features), k=min(5, len(test) - 1), queries=queries)

    def summary(self, decisions: np.ndarray) -> dict[str, float]:
        """Accuracy, the worst ratio, consistency, and the pair measures of the two extreme subgroups."""
        tally, (low, high) = self.test.tally(decisions), self.pair
        compared = contrast(tally[[low]], tally[[high]], labelled=True)
        return {
            **tally.performance(),
            "worst_ratio": standing(self.test, tally).worst_ratio,
            **{name: float(compared[name].value[0]) for name in PAIR_MEASURES},
            "consistency": float(self.neighbours.consistency(decisions).value),
        }

    def report(self, model: FairClassifier, target: float) -> dict[str, Any]:
        """The summary, every pair of subgroups, and a whole audit."""
        decisions = self.test.decisions(model)
        tally, summary = self.test.tally(decisions), jsonable(self.summary(decisions))
        audit = audit_decisions(
            self.test.subgroups, tally, target=target, favourable=self.test.favourable
        ).data
        return {
            **summary,
            "worst_ratio_ci": audit["tables"][-1]["worst_ratio_ci"],
            "verdict": audit["verdict"],
            "target_met": summary["worst_ratio"] is not None
            and audit["verdict"] != "fails"
            and summary["worst_ratio"] >= target - 1e-12,
            "pairs": self.pairs(tally),
            "audit": audit,
        }

    def pairs(self, tally: Tally) -> list[dict[str, Any]]:
        """In each pair, the subgroup with the lower share of favourable labels comes first."""
        subgroups, people = self.test.subgroups, tally.people.sum(axis=1)
        largest = [g for g in np.argsort(-people, kind="stable") if subgroups.known[g] and people[g]][
            :MOST_PAIRED
        ]
        ordered = np.array(sorted(largest, key=tally.rate("base_rate").__getitem__), dtype=np.intp)
        first, second = (ordered[side] for side in np.triu_indices(len(ordered), 1))
        compared = contrast(tally[first], tally[second], labelled=True)
        names = {"group": map(subgroups.describe, first), "other": map(subgroups.describe, second)}
        return records({**names, **{name: compared[name] for name in PAIR_MEASURES}})

    def described_pair(self) -> dict[str, Any]:
        return dict(zip(("group", "other"), map(self.test.subgroups.describe, self.pair), strict=True))


def standing(task: Task, tally: Tally) -> Standing:
    return Standing.of(tally[task.subgroups.known].share("selection_rate"), tally.people.sum())
