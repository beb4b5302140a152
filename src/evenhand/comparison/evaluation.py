"""The measures of a model's decisions on rows that it did not train on."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.auditing.assessment import assess
from evenhand.comparison.request import TrainingRequest
from evenhand.comparison.results import HeldOut, Holdout, LeftOut, Pair, RowCounts
from evenhand.comparison.task import Task
from evenhand.diagnostics.consistency import Neighbours
from evenhand.measures.contrasts import contrast
from evenhand.measures.counts import model_counts
from evenhand.measures.rates import Tally
from evenhand.measures.records import records
from evenhand.measures.verdicts import Standing
from evenhand.methods.base import FairClassifier
from evenhand.predictor.encoding import Encoder
from evenhand.preparing.people import People
from evenhand.results import Provenance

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
_QUERIES = (1_000, 4_000)
_COMPARISONS = 60_000_000


class Evaluation:
    """Test rows from among ``people``, ready to measure any number of models. They share one search for neighbours."""

    def __init__(self, test: Task, people: People) -> None:
        self.test = test
        assert people.label
        self.people = people
        self.favourable = people.label.words
        self.subgroups = people.subgroups
        known = np.flatnonzero(self.subgroups.known)
        self.labels = Tally.of(people.groups, len(self.subgroups), people.label.sides, people.label.sides)
        base_rates = Standing.of(self.labels[known].share("base_rate"))
        self.pair = known[[base_rates.lowest, base_rates.reference]]
        queries = int(np.clip(_COMPARISONS // len(test), *_QUERIES))
        encoded = Encoder.fit(test.X[people.others])
        self.neighbours = Neighbours.of(*encoded, k=min(5, len(test) - 1), queries=queries)

    def summary(self, decisions: np.ndarray) -> dict[str, float]:
        """Accuracy, the worst ratio, consistency, and the pair measures of the two extreme subgroups."""
        tally = self.test.tally(decisions)
        compared = contrast(tally[self.pair[:1]], tally[self.pair[1:]], labelled=True)
        return {
            **tally.performance(),
            "worst_ratio": self.test.judge(tally).worst_ratio,
            **{name: float(compared[name].value[0]) for name in PAIR_MEASURES},
            "consistency": float(self.neighbours.consistency(decisions).value),
        }

    def report(self, model: FairClassifier) -> HeldOut:
        """The summary, every pair of subgroups, and a whole audit."""
        decisions = self.test.decisions(model)
        tally = self.test.tally(decisions)
        counts = model_counts(self.subgroups, tally, self.favourable)
        audit = assess(counts, self.test.goal)
        judged = {
            "worst_ratio_ci": audit.tables[-1].worst_ratio_ci,
            "verdict": audit.verdict,
            "target_met": self.test.goal.judge(counts).met,
        }
        return HeldOut.of({**self.summary(decisions), **judged, "pairs": self._pairs(tally), "audit": audit})

    def _pairs(self, tally: Tally) -> Sequence[Mapping[str, Any]]:
        """In each pair, the subgroup with the lower share of favourable labels comes first."""
        people = tally.people.sum(axis=1)
        largest = [g for g in np.argsort(-people, kind="stable") if self.subgroups.known[g] and people[g]]
        ordered = np.array(
            sorted(largest[:MOST_PAIRED], key=tally.rate("base_rate").__getitem__), dtype=np.intp
        )
        first, second = (ordered[side] for side in np.triu_indices(len(ordered), 1))
        compared = contrast(tally[first], tally[second], labelled=True)
        names = {"group": map(self.subgroups.describe, first), "other": map(self.subgroups.describe, second)}
        return records({**names, **{name: compared[name] for name in PAIR_MEASURES}})

    def shared_fields(
        self, request: TrainingRequest, estimator: Any, model: FairClassifier, holdout: Holdout
    ) -> dict[str, Any]:
        """The fields of a ``ModelResult``. The fingerprint is of the people with each label in each subgroup."""
        people = self.people
        total = len(people.groups)
        fingerprint = hashlib.sha256(self.labels.people.astype("<i8").tobytes()).hexdigest()[:16]
        return {
            "favourable": self.favourable,
            "sensitive": self.test.sensitive,
            "features": people.others,
            "left_out": [LeftOut(column=name, reason=reason) for name, reason in people.left_out.items()],
            "method": model.about.name,
            "learner": estimator if isinstance(estimator, str) else type(estimator).__name__,
            "blind": model.blind,
            "target": request.target,
            "rows": RowCounts(total=total, train=total - len(self.test), test=len(self.test)),
            "verdict": holdout.model.verdict,
            "pair": Pair(
                group=self.subgroups.describe(self.pair[0]), other=self.subgroups.describe(self.pair[1])
            ),
            "holdout": holdout,
            "notes": list(dict.fromkeys([*people.notes, *model.notes_])),
            "provenance": Provenance(
                fingerprint=fingerprint, seed=request.random_state, command=request.command()
            ),
            "inputs": request.inputs,
            "model": model,
        }
