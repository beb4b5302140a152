"""From counts and a goal to the result of an audit."""

from typing import Any

from evenhand.auditing.figures import AuditedGroup, AuditTable, Rates, ScoreSummary
from evenhand.auditing.finding import finding
from evenhand.auditing.group_table import GroupTable, own_figures
from evenhand.auditing.result import AuditResult
from evenhand.auditing.score_bins import ScoreBins
from evenhand.auditing.scores import Scores
from evenhand.auditing.strata import within_strata
from evenhand.measures.counts import Counts
from evenhand.measures.goal import Goal, Judgement
from evenhand.measures.grouping import Grouping
from evenhand.measures.meanings import MEANINGS
from evenhand.measures.rates import UNLABELLED_NO
from evenhand.measures.records import records
from evenhand.results import Provenance


def assess(
    counts: Counts,
    goal: Goal,
    reference: dict[str, Any] | None = None,
    bins: ScoreBins | None = None,
    provenance: Provenance | None = None,
    inputs: list[str] | None = None,
) -> AuditResult:
    """Every figure of the counts. Without a ``provenance`` they are a model's, and have no blanks to report."""
    tables = [GroupTable(grouping, reference or {}) for grouping in Grouping.tables(counts)]
    judgement = Judgement(goal, [[table.standing] for table in tables])
    positions = list(range(counts.sensitive, len(counts.keys)))
    strata = Grouping.of(counts, positions) if positions else None
    figures = [
        _figures(table, goal, verdicts, strata, bins)
        for table, (verdicts,) in zip(tables, judgement.verdicts, strict=True)
    ]
    first = tables[0]
    performance = first.everyone.performance() if first.labelled else {}
    overall = Rates.of(records(own_figures(first.everyone, first.labelled, first.weighted))[0] | performance)
    blank = _blanks(counts, strata, bins)
    return AuditResult(
        rows=overall.n,
        favourable=counts.favourable,
        target=goal.target,
        verdict=judgement.verdict,
        finding=finding(figures, judgement.verdict, goal.target),
        worst_ratio=min((each.worst_ratio for each in figures if each.worst_ratio is not None), default=None),
        overall=overall,
        tables=figures,
        notes=[*counts.notes, *(_blank_note(what, count) for what, count in blank.items() if count)],
        meanings={name: meaning.text for name, meaning in MEANINGS.items()},
        score=_score_summary(bins) if bins else None,
        blank=blank if provenance else None,
        provenance=provenance,
        inputs=inputs or (),
        counts=counts,
        _tables=tables,
    )


def _figures(
    table: GroupTable, goal: Goal, verdicts: list[str], strata: Grouping | None, bins: ScoreBins | None
) -> AuditTable:
    pooled, layers = ({}, None) if strata is None else within_strata(table, strata)
    scores = Scores(table, bins) if bins else None
    columns = table.columns(goal.target, verdicts) | pooled | (scores.columns() if scores else {})
    gaps = table.widest_gaps()
    worst = gaps["selection_rate"]
    return AuditTable(
        by=table.by,
        unknown=int(table.everyone.people.sum() - table.selection.people.sum()),
        reference=table.groups[table.reference],
        best=table.standing.reference,
        verdict=table.standing.verdict(verdicts),
        comparable=table.standing.comparable,
        worst_ratio=worst.ratio if worst else None,
        worst_ratio_ci=worst.ratio_ci if worst else None,
        widest_gaps=gaps,
        groups=[AuditedGroup.of(row) for row in records(columns)],
        local_law_144=table.local_law(table.selection, scores.above_median if scores else None),
        strata=layers,
        cutoffs=scores.cutoffs() if scores else None,
    )


def _score_summary(bins: ScoreBins) -> ScoreSummary:
    return ScoreSummary(
        **vars(bins.score), median=bins.sign * bins.median + 0.0, exact=(bins.low == bins.high).all()
    )


def _blanks(counts: Counts, strata: Grouping | None, bins: ScoreBins | None) -> dict[str, int]:
    blanks = {"decision": counts.undecided}
    if counts.favourable.label is not None:
        blanks["label"] = int(counts.people[counts.kind >= UNLABELLED_NO].sum())
    if strata is not None:
        blanks["stratum"] = int(counts.people[strata.codes < 0].sum())
    if bins:
        blanks["score"] = int(counts.people.sum() - bins.counts.people.sum())
    return blanks


def _blank_note(what: str, count: int) -> str:
    reach = "" if what == "decision" else f" of the measures that need a {what}"
    return f"{count:,} with a blank {what} left out{reach}."
