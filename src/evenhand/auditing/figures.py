"""The parts of an audit's result. A figure ``x`` has its 95% interval in ``x_ci``, and None is undefined."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from evenhand.measures.remedies import Remedy
from evenhand.results import OPTIONAL, Group, Interval, Measured, Record

Row = Mapping[str, Any]


class Rates(Measured):
    """Some people, and how many of them were selected. ``measures`` holds what needs weights, labels or a score."""

    n: int
    selected: int
    selection_rate: float | None
    selection_rate_ci: Interval | None


class GroupRates(Rates):
    """A group beside its reference."""

    group: Group
    impact_ratio: float | None
    impact_ratio_ci: Interval | None
    parity_difference: float | None
    parity_difference_ci: Interval | None


class AuditedGroup(GroupRates):
    share: float
    sizeable: bool
    verdict: str
    below_four_fifths: bool | None
    z: float | None
    p_fisher: float | None
    shortfall: float | None
    remedies: Mapping[str, Remedy | None] | None
    undefined: Mapping[str, str]  #: why a measure has no value


class WidestGap(Record):
    lowest: Group
    highest: Group
    gap: float | None
    gap_ci: Interval | None
    ratio: float | None
    ratio_ci: Interval | None


class LocalLaw(Record):
    """Rates laid out for New York City's Local Law 144."""

    reference: Group
    categories: Sequence[Row]
    scoring: "LocalLaw | None" = field(default=None, metadata=OPTIONAL)


class Stratum(Record):
    stratum: Group
    groups: Sequence[GroupRates]


class Cutoff(Record):
    """The rates if everyone with this score or a better one were selected."""

    cutoff: float
    reference: int  #: the position of the best sizeable group
    groups: Sequence[Row]


class AuditTable(Record):
    """The groups of one attribute, or of the intersection."""

    by: Sequence[str]
    unknown: int
    reference: Group  #: what ratios are shown against
    best: int  #: the position of the sizeable group with the highest rate, which verdicts are against
    verdict: str
    comparable: bool
    worst_ratio: float | None
    worst_ratio_ci: Interval | None
    widest_gaps: Mapping[str, WidestGap | None]
    groups: Sequence[AuditedGroup]
    local_law_144: LocalLaw
    strata: Sequence[Stratum] | None = field(default=None, metadata=OPTIONAL)
    cutoffs: Sequence[Cutoff] | None = field(default=None, metadata=OPTIONAL)


class ScoreSummary(Record):
    column: str
    high: bool
    median: float
    exact: bool  #: whether each different score was counted apart
