"""Rows to counts, in one aggregation on any engine, and counts to a result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evenhand._version import __version__
from evenhand.auditing.aggregate import Aggregation
from evenhand.auditing.cells import Cells, Decoder, Grouping
from evenhand.auditing.request import Request
from evenhand.auditing.result import AuditResult
from evenhand.auditing.score_bins import count_scores
from evenhand.auditing.scores import Scores
from evenhand.auditing.strata import add_strata
from evenhand.auditing.table import Table
from evenhand.errors import InputError
from evenhand.groups import Attribute, Subgroups
from evenhand.measures.rates import KINDS, UNLABELLED_NO, Tally
from evenhand.preparing.source import open_source
from evenhand.tables import ReadOptions

__all__ = ["AuditResult", "audit", "audit_decisions"]


def audit(
    df: Any,
    sensitive: str | Sequence[str],
    decision: str,
    *,
    label: str | None = None,
    score: str | None = None,
    weight: str | None = None,
    count: str | None = None,
    strata: str | Sequence[str] | None = None,
    target: float = 0.8,
    reference: Mapping[str, Any] | None = None,
    read: ReadOptions | None = None,
) -> AuditResult:
    """Audit yes/no decisions across each sensitive attribute and their intersection.

    Parameters
    ----------
    df : a pandas, Polars or PyArrow table, a DuckDB relation, a Dask or Spark frame, or a path.
    sensitive : column rules such as ``"race"``, ``"age>25"`` or ``"race=White"``.
    decision : the favourable decision, such as ``"hired=Yes"`` or ``"score>=70"``.
    label : the favourable true outcome. It adds the error rates.
    score : a score and its favourable end, such as ``"points:high"``.
    weight : a column of sampling weights.
    count : a column that says how many people each row stands for.
    strata : columns within whose values people are also compared, such as the job applied for.
    target : the lowest acceptable ratio of selection rates.
    reference : the group to show ratios against, as ``{"race": "White"}``. It changes no verdict.
    read : how to read a file whose layout is ambiguous.

    Examples
    --------
    >>> import pandas as pd
    >>> hires = pd.DataFrame({"sex": ["F", "M"] * 2, "hired": ["no", "no", "yes", "yes"], "n": [70, 40, 30, 60]})
    >>> result = audit(hires, sensitive="sex", decision="hired=yes", count="n")
    >>> result.verdict, result.worst_ratio
    ('fails', 0.5)
    """
    given = {"sensitive": sensitive, "decision": decision, "label": label, "score": score, "strata": strata}
    with open_source(df, read or ReadOptions()) as source:
        request = Request.parse(
            source.columns, **given, weight=weight, count=count, target=target, reference=reference
        )
        aggregation = Aggregation(source, request)
        if source.huge:
            aggregation.refuse_early()
        decoder = Decoder(source, aggregation, aggregation.counts())
        cells, _ = decoder.cells(decoder.first)
        if not cells.overall().weight.any():
            raise InputError("Every row that has a decision has a weight or count of zero.")
        bins = count_scores(aggregation, decoder) if request.score else None

    tables = _tables(cells, decoder.attributes, labelled=label is not None)
    for table in tables:
        table.refer_to(request.reference)
    favourable = {
        "decision": decoder.decision.words(),
        "label": decoder.label.words() if decoder.label else None,
    }
    result = AuditResult(tables, request.target, favourable)
    data, people = result.data, int(cells.people.sum())
    blanks = {"decision": int(decoder.people.sum()) - people}
    if label is not None:
        blanks["label"] = int(cells.people[cells.kind >= UNLABELLED_NO].sum())
    if request.strata:
        layers = Grouping.of(decoder.strata, cells.strata, cells.people)
        blanks["stratum"] = int(cells.people[layers.codes < 0].sum())
        for table, figures in zip(tables, data["tables"], strict=True):
            add_strata(figures, table, cells, layers)
    if bins and request.score:
        sign = 1 if request.score.high else -1
        blanks["score"] = people - int(bins.cells.people.sum())
        exact = bool((bins.low == bins.high).all())
        data["score"] = {**vars(request.score), "median": sign * bins.median + 0.0, "exact": exact}
        for table, figures in zip(tables, data["tables"], strict=True):
            Scores(table, bins, sign).add_to(figures)
    data.update(blank=blanks, notes=decoder.notes + _blank_notes(blanks))
    data["provenance"] = {
        "fingerprint": cells.fingerprint(decoder.attributes + decoder.strata),
        "rows_read": int(decoder.first["rows"].sum()),
        "rules": request.rules(),
        "version": __version__,
        "command": request.command([str(df)] if isinstance(df, str) else ["FILE"]),
    }
    return result


def audit_decisions(
    subgroups: Subgroups, tally: Tally, *, target: float = 0.8, favourable: str | None = None
) -> AuditResult:
    """Audit a model's decisions, already counted by subgroup against the labels."""
    group, kind = np.divmod(np.arange(tally.people.size), len(KINDS))
    cells = Cells(list(subgroups.table[group].T), kind, tally.people.ravel())
    tables = _tables(cells, subgroups.attributes, labelled=True)
    return AuditResult(tables, target, {"decision": favourable, "label": favourable})


def _tables(cells: Cells, attributes: list[Attribute], *, labelled: bool) -> list[Table]:
    """One table for each attribute, then their intersection if there are several."""
    positions = list(range(len(attributes)))
    choices = [[position] for position in positions] + [positions] * (len(positions) > 1)
    return [Table(cells, attributes, chosen, labelled) for chosen in choices]


def _blank_notes(blanks: dict[str, int]) -> list[str]:
    return [
        f"{count:,} with a blank {what} "
        + ("left out." if what == "decision" else f"left out of the measures that need a {what}.")
        for what, count in blanks.items()
        if count
    ]
