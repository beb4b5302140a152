"""The report of an audit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand.measures.verdicts import FAILS
from evenhand.report.columns import ratio_style
from evenhand.report.document import Document, Section
from evenhand.report.layouts import audit_plots, audit_scores, audit_tables
from evenhand.report.layouts.groups import Listing, favourable, provenance

if TYPE_CHECKING:
    from evenhand.auditing.result import AuditResult

METHOD = (
    "A group fails when its rate over the best sizeable group's is under the target and the gap is too "
    "large to be chance: at 5% over the whole audit, allowing for every comparison and for having picked "
    "the best group. It passes when the ratio's 95% interval lies at or above the target. Otherwise there "
    "are too few people to tell, and it is inconclusive.",
    "A group is sizeable if it has 30 people and either 2% of everyone or 500. If fewer than two are, "
    "those with 30 people count; failing that, the two largest. Other groups are marked small: they are "
    "listed and can fail, but are never the best group and cannot withhold a pass.",
    "Ranges beside figures are 95% intervals: Wilson's for rates, and built from those for gaps and ratios. "
    "Those of impact ratios are wider where several groups could have been the best. "
    "Gaps between rates are in percentage points, the group's minus the reference group's. “Selected” and "
    "“positive” always mean the favourable outcome. A figure is n/a if there is nothing to divide by: AUC "
    "and balance need scored people of each label, and tests across strata need strata in which both groups "
    "are present and decisions differ.",
    "These figures describe the decisions in this data. They do not show why a gap arose, and they are "
    "not a legal finding.",
)
_WEIGHTS = (
    "Rates use the sampling weights and counts are people, so a rate need not equal the quotient of its "
    "counts. Intervals use the effective sample size. Fisher's test and decisions to change are not given."
)


def layout(result: AuditResult) -> Document:
    tables = [Listing(table) for table in result.tables]
    source = result.provenance
    strata = source.rules["strata"] if source and source.rules and result.tables[0].strata else ()
    sections = [
        Section("At a glance", audit_plots.plots(tables, result.target, result.score)),
        Section("Selection rates", audit_tables.selection(tables, result.target)),
        Section("Other cut-offs", audit_scores.sliders(tables, result.target, result.score)),
        Section("Decisions to change", audit_tables.remedies(tables, result.target)),
        Section("Employment statistics", audit_tables.employment(tables)),
        Section("Within strata", audit_tables.strata(tables, result.target, strata)),
        Section("Error rates", audit_tables.errors(tables)),
        Section("Scores", audit_scores.scoring(tables, result.target, result.score)),
        Section("Local Law 144", audit_tables.local_law(tables, result.target, result.score)),
        Section("Undefined values", audit_tables.undefined(tables)),
    ]
    verdicts = [group.verdict for table in result.tables for group in table.groups]
    facts = {
        "People": f"{result.rows:,}",
        "Selected": f"{result.overall.selection_rate:.1%}",
        "Worst ratio, sizeable groups": ratio_style(result.target).text(result.worst_ratio),
        "Groups that fail": f"{verdicts.count(FAILS):,} of {len(verdicts):,}",
    }
    return Document(
        "Audit of decisions",
        favourable(result.favourable),
        result.finding,
        result.verdict,
        sections,
        facts,
        notes=[*result.notes, _WEIGHTS] if tables[0].weighted else result.notes,
        method=METHOD,
        provenance=provenance(source, source.rows_read) if source else {},
    )
