"""Rows to counts, in one aggregation on any engine, and counts to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evenhand.auditing.assessment import assess
from evenhand.auditing.result import AuditResult
from evenhand.auditing.score_bins import ScoreBins, count_scores
from evenhand.errors import InputError
from evenhand.measures.counts import Counts
from evenhand.measures.goal import Goal
from evenhand.options import option
from evenhand.preparing import PeopleRequest, prepare
from evenhand.results import Provenance
from evenhand.rules import find_column
from evenhand.tables import ReadOptions


@dataclass(frozen=True, kw_only=True)
class AuditRequest(PeopleRequest):
    verb = "audit"
    outcome = "decision"

    reference: Mapping[str, Any] | None = None
    target: float = 0.8

    def options(self) -> dict[str, Any]:
        """The record of an audit of the user's own table states its target, even the usual one."""
        return super().options() | ({} if self.dataset else {"target": float(self.target)})


def audit(
    df: Any,
    sensitive: str | Sequence[str] | None = None,
    decision: str | None = None,
    *,
    label: str | None = None,
    score: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    strata: str | Sequence[str] | None = None,
    target: float = 0.8,
    reference: Mapping[str, Any] | None = None,
    read: ReadOptions | None = None,
    encoding: str | None = None,
) -> AuditResult:
    """Audit yes/no decisions across each sensitive attribute and their intersection.

    Parameters
    ----------
    df : table, path, Dataset or Counts
        A pandas, Polars or PyArrow table, a DuckDB relation, a Dask or Spark frame, or a file.
        A bundled data set, and counts from earlier audits, bring their own rules.
    sensitive : str or sequence of str
        Column rules such as ``"race"``, ``"age>25"`` or ``"race=White"``.
    decision : str
        The favourable decision, such as ``"hired=Yes"`` or ``"score>=70"``.
    label : str, optional
        The favourable true outcome. It adds the error rates.
    score : str, optional
        A score and its favourable end, such as ``"points:high"``.
    weight : str, optional
        A column of sampling weights.
    count : str, optional
        A column that says how many people each row stands for.
    strata : str or sequence of str, optional
        Columns within whose values people are also compared, such as the job applied for.
    target : float, default=0.8
        The lowest acceptable ratio of selection rates.
    reference : dict, optional
        The group to show ratios against, as ``{"race": "White"}``. It changes no verdict.
    read : ReadOptions, optional
        How to read a file whose layout is ambiguous.
    encoding : str, optional
        The encoding of a text file. By default it is detected.

    Returns
    -------
    AuditResult
        The verdict, and every figure behind it.

    Examples
    --------
    >>> import pandas as pd
    >>> hires = pd.DataFrame({"sex": ["F", "M"] * 2, "hired": ["no", "no", "yes", "yes"], "n": [70, 40, 30, 60]})
    >>> result = audit(hires, sensitive="sex", decision="hired=yes", count="n")
    >>> result.verdict, result.worst_ratio
    ('fails', 0.5)
    """
    request = AuditRequest.of(locals())
    goal = Goal(target=target)
    counts, bins = _counted(request)
    wanted = _reference(reference or {}, counts)
    rules = {"reference": {column: str(value) for column, value in wanted.items()}, "target": goal.target}
    stated = request if request.dataset else replace(request, **counts.rules)  # with exact column names
    provenance = Provenance(
        fingerprint=counts.fingerprint,
        rows_read=counts.rows_read,
        rules={**counts.rules, **rules},
        command=None if counts is df else stated.command(),
    )
    return assess(counts, goal, wanted, bins, provenance, request.inputs)


def _counted(request: AuditRequest) -> tuple[Counts, ScoreBins | None]:
    if isinstance(request.source, Counts):
        if rules := sorted(request.options().keys() - {"reference", "target"}):
            raise InputError(f"Counts keep the rules that they were made with; leave out {option(rules[0])}.")
        return request.source, None
    if request.rule("decision") is None:
        raise InputError(f"Say which outcome is favourable, such as {option('decision', 'hired=Yes')}.")
    with prepare(request) as prepared:
        counting = prepared.counting()
        return counting.counts, count_scores(counting) if request.score else None


def _reference(given: Mapping[str, Any], counts: Counts) -> dict[str, Any]:
    sensitive = [attribute.column for attribute in counts.keys[: counts.sensitive]]
    try:
        return {find_column(name, sensitive): value for name, value in given.items()}
    except InputError as error:
        raise InputError(f"{option('reference')} must name one of the sensitive columns. {error}") from None
