"""The results of ``fit`` and ``compare``: a model, and how it did on rows that it did not train on."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

import pandas as pd

from evenhand.auditing.finding import ratio_text
from evenhand.auditing.result import AuditResult
from evenhand.methods.base import FairClassifier
from evenhand.results import HIDDEN, OPTIONAL, Group, Interval, Measured, Provenance, Record, Result


class HeldOut(Measured):
    """One model on the test rows."""

    accuracy: float
    worst_ratio: float | None
    worst_ratio_ci: Interval | None
    verdict: str
    target_met: bool
    pairs: Sequence[Mapping[str, Any]] | None = field(metadata=OPTIONAL)
    audit: AuditResult | None = field(metadata=OPTIONAL)


class Holdout(Record):
    baseline: HeldOut
    model: HeldOut

    def finding(self, target: float, rows: int) -> str:
        model = self.model
        if model.worst_ratio is None or model.worst_ratio_ci is None:
            return (
                f"The {target:g} target was not met: on the {rows:,} test rows the worst ratio is undefined."
            )
        low, high = ("unbounded" if end is None else f"{end:.2f}" for end in model.worst_ratio_ci)
        before = (
            "undefined"
            if self.baseline.worst_ratio is None
            else ratio_text(self.baseline.worst_ratio, target)
        )
        doubt = (
            " There are too few test rows to rule out chance either way."
            if model.verdict == "inconclusive"
            else ""
        )
        return (
            f"The {target:g} target was {'met' if model.target_met else 'not met'} on the {rows:,} test rows: the "
            f"worst ratio is {ratio_text(model.worst_ratio, target)} ({low} to {high}) at an accuracy of "
            f"{model.accuracy:.3f}, against {before} at {self.baseline.accuracy:.3f} without mitigation.{doubt}"
        )


class RowCounts(Record):
    total: int
    train: int
    test: int


class LeftOut(Record):
    column: str
    reason: str


class Pair(Record):
    """The sizeable subgroups with the lowest and the highest share of favourable labels."""

    group: Group
    other: Group


class Contender(Record):
    """A method, measured on decisions for rows that its model did not see."""

    method: str
    accuracy: float
    worst_ratio: float | None
    approved: float
    chance: float  #: that the goal holds in the population
    rows: float
    meets: bool
    degenerate: bool = field(metadata=HIDDEN)  #: it approves nearly everyone or no one, which meets any goal


class Candidate(Record):
    method: str
    chosen: bool
    out_of_fold: Contender
    holdout: HeldOut


class MethodSummary(Measured):
    """One method over all the splits of a comparison. ``measures`` holds means, and standard deviations as ``_sd``."""

    method: str
    stage: str
    blind: bool
    baseline: bool
    uses_learner: bool
    error: str | None
    frontier: bool
    meets_target: bool
    notes: Sequence[str]


class ModelResult(Result):
    favourable: str
    sensitive: Sequence[str]
    features: Sequence[str]
    left_out: Sequence[LeftOut]
    method: str
    learner: str
    blind: bool
    target: float
    rows: RowCounts
    verdict: str
    pair: Pair
    holdout: Holdout
    provenance: Provenance
    model: FairClassifier = field(metadata=HIDDEN)


class FitResult(ModelResult):
    """A fitted model and its figures on the test rows. Its attributes are the keys of ``to_dict()``.

    Attributes
    ----------
    model : classifier
        The very model that was measured.
    finding : str
        How it did, in plain words.
    target_met : bool
        Whether the target holds on the test rows.
    left_out : sequence of LeftOut
        Each column that is not a feature, and why.
    """

    target_met: bool
    candidates: Sequence[Candidate]
    details: Mapping[str, Any]


class CompareResult(ModelResult):
    """Each method's figures, and a recommendation. Its attributes are the keys of ``to_dict()``.

    Attributes
    ----------
    recommended : str or None
        The most accurate method that meets the target.
    model : classifier
        The recommended method, or else the closest, as it was measured on the rows set aside.
    finding : str
        The recommendation, in plain words.
    """

    repeats: int
    recommended: str | None
    methods: Sequence[MethodSummary]

    @property
    def table(self) -> pd.DataFrame:
        """One row per method: each measure's mean over the splits, and its standard deviation as ``_sd``."""
        return pd.DataFrame([method.to_dict() for method in self.methods]).set_index("method")
