"""The report of an audit."""

from __future__ import annotations

from evenhand.measures.verdicts import FAILS
from evenhand.report.columns import UNDEFINED, ratio_style
from evenhand.report.document import Document, Section
from evenhand.report.layouts import audit_plots, audit_scores, audit_tables
from evenhand.report.layouts.groups import Data, favourable, named

VERDICTS = (
    "A group fails when its rate over the best sizeable group's is under the target and the gap is too "
    "large to be chance: at 5% over the whole audit, allowing for every comparison and for having picked "
    "the best group. It passes when the ratio's 95% interval lies at or above the target. Otherwise there "
    "are too few people to tell, and it is inconclusive."
)
SIZEABLE = (
    "A group is sizeable if it has 30 people and either 2% of everyone or 500. If fewer than two are, "
    "those with 30 people count; failing that, the two largest. Other groups are marked small: they are "
    "listed and can fail, but are never the best group and cannot withhold a pass."
)
LIMITS = (
    "These figures describe the decisions in this data. They do not show why a gap arose, and they are "
    "not a legal finding."
)
INTERVALS = (
    "Ranges beside figures are 95% intervals: Wilson's for rates, and built from those for gaps and ratios. "
    "Those of impact ratios are wider where several groups could have been the best. "
    "Gaps between rates are in percentage points, the group's minus the reference group's. “Selected” and "
    "“positive” always mean the favourable outcome. A figure is n/a if there is nothing to divide by: AUC "
    "and balance need scored people of each label, and tests across strata need strata in which both groups "
    "are present and decisions differ."
)
_WEIGHTS = (
    "Rates use the sampling weights and counts are people, so a rate need not equal the quotient of its "
    "counts. Intervals use the effective sample size. Fisher's test and decisions to change are not given."
)


def layout(data: Data) -> Document:
    tables = [{**table, "rows": named(table)} for table in data["tables"]]
    data = {**data, "tables": tables}
    weighted = "effective_n" in data["overall"]
    return Document(
        "Audit of decisions",
        favourable(data["favourable"]),
        data["finding"],
        data["verdict"],
        [
            Section("At a glance", audit_plots.plots(data)),
            Section("Selection rates", audit_tables.selection(data)),
            Section("Other cut-offs", audit_scores.sliders(data)),
            Section("Decisions to change", audit_tables.remedies(data)),
            Section("Employment statistics", audit_tables.employment(data)),
            Section("Within strata", audit_tables.strata(data)),
            Section("Error rates", audit_tables.errors(data)),
            Section("Scores", audit_scores.measures(data)),
            Section("Local Law 144", audit_tables.local_law(data)),
            Section("Undefined values", audit_tables.undefined(data)),
        ],
        facts=_facts(data),
        notes=[*data["notes"], *[_WEIGHTS] * weighted],
        method=[VERDICTS, SIZEABLE, INTERVALS, LIMITS],
        provenance=_provenance(data.get("provenance")),
    )


def _facts(data: Data) -> dict[str, str]:
    verdicts = [group["verdict"] for table in data["tables"] for group in table["groups"]]
    worst, target = data["worst_ratio"], data["target"]
    return {
        "People": f"{data['rows']:,}",
        "Selected": f"{data['overall']['selection_rate']:.1%}",
        "Worst ratio, sizeable groups": UNDEFINED if worst is None else ratio_style(target).write(worst),
        "Groups that fail": f"{verdicts.count(FAILS):,} of {len(verdicts):,}",
    }


def _provenance(source: Data | None) -> dict[str, str]:
    if not source:
        return {}
    made = f"evenhand {source['version']}, from {source['rows_read']:,} rows"
    return {
        "Made by": f"{made}; fingerprint of the counts {source['fingerprint']}",
        "Rerun": source["command"],
    }
