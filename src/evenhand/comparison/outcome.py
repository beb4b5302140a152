"""What the results of ``fit`` and ``compare`` share: a model, and words for how it did."""

from __future__ import annotations

import hashlib
from typing import Any

from evenhand._version import __version__
from evenhand.auditing.finding import ratio_text
from evenhand.comparison.task import Task
from evenhand.methods.base import FairClassifier
from evenhand.results import DictResult, jsonable


class ModelResult(DictResult):
    """A result with the very ``model`` that its held-out figures were measured on."""

    def __init__(self, data: dict[str, Any], model: FairClassifier) -> None:
        super().__init__(jsonable(data))
        self.model = model


def held_out_finding(holdout: dict[str, Any], target: float, rows: int) -> str:
    model, baseline = holdout["model"], holdout["baseline"]
    if model["worst_ratio"] is None:
        return f"The {target:g} target was not met: on the {rows:,} test rows the worst ratio is undefined."
    low, high = (f"{end:.2f}" if end is not None else "unbounded" for end in model["worst_ratio_ci"])
    before = "undefined" if baseline["worst_ratio"] is None else ratio_text(baseline["worst_ratio"], target)
    doubt = " There are too few test rows to rule out chance either way." * (
        model["verdict"] == "inconclusive"
    )
    return (
        f"The {target:g} target was {'met' if model['target_met'] else 'not met'} on the {rows:,} test rows: the "
        f"worst ratio is {ratio_text(model['worst_ratio'], target)} ({low} to {high}) at an accuracy of "
        f"{model['accuracy']:.3f}, against {before} at {baseline['accuracy']:.3f} without mitigation.{doubt}"
    )


def learner_name(estimator: Any) -> str:
    return estimator if isinstance(estimator, str) else type(estimator).__name__


def provenance(task: Task, seed: int) -> dict[str, Any]:
    """The fingerprint is of the number of people with each label in each subgroup."""
    counts = task.tally(task.y).people.astype("<i8").tobytes()
    return {"fingerprint": hashlib.sha256(counts).hexdigest()[:16], "seed": seed, "version": __version__}
