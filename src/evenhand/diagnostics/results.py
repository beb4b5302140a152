"""What the diagnostics find, as frozen records. A field's name is its key in the JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, TypeVar

import pandas as pd

from evenhand.results import Favourable, Group, Interval, Provenance, Record, Result

T = TypeVar("T")


class Term(Record):
    """A condition on one column. A value of None stands for a blank."""

    column: str
    operator: str
    value: Any

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.column} is blank"
        return f"{self.column} {'is not' if self.operator == '!=' else self.operator} {self.value}"


class HiddenSubgroup(Record):
    """A group that fares worse than its peers. ``size`` and ``share`` are of all rows, the rest of unseen ones."""

    measure: str
    rule: str
    group: Group
    conditions: Sequence[Term]
    size: int
    share: float
    n: int
    peers: int
    rate: float
    rate_ci: Interval
    peer_rate: float
    peer_rate_ci: Interval
    gap: float
    gap_ci: tuple[float, float]
    p_adjusted: float


class HiddenSubgroups(Record):
    """The search for subgroups, and those that it confirmed."""

    measures: Sequence[str]
    rows_searched: int
    rows_unseen: int
    searchable: bool
    tested: int
    findings: Sequence[HiddenSubgroup]


class Proxy(Record):
    """A column, with its AUC alone and the AUC lost when it is shuffled."""

    column: str
    auc: float
    loss: float


class Predictability(Record):
    """How well the other columns predict one group."""

    group: Any = None
    auc: float | None = None
    auc_ci: tuple[float, float] | None = None
    balanced_error_rate: float | None = None
    features: Sequence[Proxy] = ()

    @property
    def least_auc(self) -> float:
        """The lower end of the AUC's interval, or 0 if there is none."""
        return self.auc_ci[0] if self.auc_ci else 0.0


class AttributeProxies(Predictability):
    """An attribute's large groups. Its own figures are those of the most surely predictable one."""

    attribute: str
    groups: Sequence[Predictability]


class SubgroupSize(Record):
    """One combination of sensitive values."""

    group: Group
    n: int
    share: float
    thin: bool


class SubgroupOutcomes(SubgroupSize):
    """A combination with its outcomes. ``gap`` is to everybody else's rate."""

    favourable: int
    unfavourable: int
    rate: float | None
    rate_ci: Interval | None
    gap: float | None
    gap_ci: Interval | None


class BlankRate(Record):
    """The share of one group that lacks a value."""

    group: Any
    n: int
    rate: float | None
    rate_ci: Interval | None


class MissingValues(Record):
    """One column's blanks, by one attribute. ``spread`` is the range of the rates of groups that are not thin."""

    column: str
    attribute: str
    spread: float | None
    groups: Sequence[BlankRate]


class PrejudiceIndex(Record):
    """The mutual information of the outcome and some attributes, in nats."""

    by: Sequence[str]
    index: float | None
    normalised: float | None


class Balance(Record):
    """Who is in the data, with which outcomes, and what is lacking."""

    outcome: str | None
    cells: Sequence[SubgroupSize]
    empty: Sequence[Group]
    empty_count: int
    missing: Sequence[MissingValues]
    prejudice: Sequence[PrejudiceIndex]


class UnlikePair(Record):
    """Two neighbours, the better off first, and the gap between their scores."""

    rows: Sequence[int]
    distance: float
    gap: float


class Individuals(Record):
    """Whether similar people are treated alike."""

    outcome: str
    consistency: float
    consistency_ci: Interval
    neighbours: int
    asked: int
    exact: bool
    pairs_by: str
    pairs: Sequence[UnlikePair]


class Move(Record):
    """The people moved from one group to another, and how many gained or lost the favourable decision."""

    origin: Any = field(metadata={"key": "from"})
    to: Any
    n: int
    gained: int
    lost: int
    score_change: float | None


class Flips(Record):
    """Of the ``n`` people whose value of one attribute was changed, those whose decision changed too."""

    n: int
    changed: int
    share: float | None
    share_ci: Interval | None
    moves: Sequence[Move]


class CounterfactualFlips(Record):
    """The flips when all that an attribute causes changes with it, and the form of each equation."""

    attributes: Mapping[str, Flips]
    equations: Mapping[str, str]
    assumptions: Sequence[str]


class CausalPath(Record):
    """One directed path from an attribute to the outcome."""

    path: Sequence[str]
    unresolved: bool
    proxy: bool


class AttributePaths(Record):
    """The paths from one attribute. All are counted, and the first few of each kind are listed."""

    count: int
    unresolved: int
    proxy: int
    paths: Sequence[CausalPath]


class Causes(Record):
    """What a causal graph says of an outcome."""

    outcome: str
    paths: Mapping[str, AttributePaths]
    counterfactual: CounterfactualFlips


class Examination(Result):
    """What ``examine`` found. A part that was not run is None.

    Attributes
    ----------
    finding : str
        The main findings, in plain sentences.
    notes : tuple of str
        What was left out, and why.
    favourable : Favourable
        What was taken as the favourable decision and label.
    rows : int
        How many rows were examined.
    hidden : HiddenSubgroups or None
        The search for subgroups. Its key in the JSON is ``subgroups``.
    predictability : tuple of AttributeProxies, or None
        How well the other columns predict each attribute. Its key in the JSON is ``proxies``.
    data : Balance or None
        Each subgroup's size and outcomes, the blanks by group, and the prejudice index.
    individuals : Individuals or None
        Consistency, and the most unlike pairs of similar people.
    flip_test : mapping of str to Flips, or None
        For each attribute, the decisions that change with it alone.
    causes : Causes or None
        The paths of the graph, and its counterfactuals.
    provenance : Provenance
        The rules, the columns examined, the seed, and the command that repeats it.

    Examples
    --------
    >>> import evenhand as eh
    >>> found = eh.examine(eh.datasets.load("german"), only="data")
    >>> found.rows, len(found.data.cells), found.causes
    (1000, 4, None)
    """

    favourable: Favourable
    rows: int
    causes: Causes | None
    hidden: HiddenSubgroups | None = field(metadata={"key": "subgroups"})
    predictability: Sequence[AttributeProxies] | None = field(metadata={"key": "proxies"})
    data: Balance | None
    individuals: Individuals | None
    flip_test: Mapping[str, Flips] | None
    provenance: Provenance

    @property
    def subgroups(self) -> pd.DataFrame:
        """The confirmed subgroups, one row each."""
        columns = ["measure", "rule", "size", "share", "rate", "peer_rate", "gap", "gap_ci", "p_adjusted"]
        findings = self.hidden.findings if self.hidden else ()
        return pd.DataFrame([finding.to_dict() for finding in findings], columns=columns)

    @property
    def proxies(self) -> pd.DataFrame:
        """Each attribute's proxies, the strongest first."""
        rows = [{**entry, **proxy} for entry in self.predictability or () for proxy in entry.features]
        return pd.DataFrame(rows, columns=["attribute", "group", "column", "auc", "loss"])


class ByAttribute(Result, Mapping[str, T]):
    """A result that is also a mapping from each sensitive attribute to its figures."""

    attributes: Mapping[str, T]
    provenance: Provenance

    def __getitem__(self, attribute: str) -> T:
        return self.attributes[attribute]

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes)

    def __len__(self) -> int:
        return len(self.attributes)


class FlipTest(ByAttribute[Flips]):
    """What ``flip_test`` found. It is also a mapping from each attribute to its figures.

    Attributes
    ----------
    finding : str
        The attribute that changes most decisions, in a plain sentence.
    notes : tuple of str
        What a reader must know about the data.
    attributes : mapping of str to Flips
        For each: the ``n`` people moved, how many decisions ``changed``, their ``share`` with its
        interval ``share_ci``, and the ``moves`` between each pair of groups.
    favourable : Favourable
        What was taken as the favourable decision.
    provenance : Provenance
        The model's class and the seed.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("german")
    >>> model = eh.UnmitigatedClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> {name: flips.changed for name, flips in eh.flip_test(model, data).items()}
    {'age_group': 0, 'sex': 0}
    """

    favourable: Favourable


class CausalPaths(ByAttribute[AttributePaths]):
    """What ``causal_paths`` found. It is also a mapping from each attribute to its paths.

    Attributes
    ----------
    finding : str
        How many paths are unresolved or pass a proxy, in plain sentences.
    attributes : mapping of str to AttributePaths
        For each: the ``count`` of paths, how many are ``unresolved``, how many pass a ``proxy``, and
        up to 50 of the ``paths`` themselves.
    outcome : str
        The node at which the paths end.
    provenance : Provenance
        The resolving variables and the proxies, as its ``rules``.

    Examples
    --------
    >>> import evenhand as eh
    >>> eh.causal_paths("sex -> job -> pay", "sex", "pay")["sex"].paths[0].path
    ('sex', 'job', 'pay')
    """

    outcome: str


class CounterfactualFairness(Result, CounterfactualFlips):
    """What ``counterfactual_fairness`` found. It can also be read by its keys in the JSON.

    Attributes
    ----------
    finding : str
        The attribute that changes most decisions, in a plain sentence.
    notes : tuple of str
        What a reader must know about the data and the graph.
    attributes : mapping of str to Flips
        As in ``FlipTest``, for each attribute in the graph.
    equations : mapping of str to str
        The form fitted for each column that an attribute reaches: "linear", "boosting" or "choice".
    assumptions : tuple of str
        What the counterfactuals rest on.
    favourable : Favourable
        What was taken as the favourable decision.
    provenance : Provenance
        The model's class and the seed.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("german")
    >>> model = eh.UnmitigatedClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> eh.counterfactual_fairness(model, data, "sex", "sex -> housing").equations
    {'housing': 'choice'}
    """

    favourable: Favourable
    provenance: Provenance
