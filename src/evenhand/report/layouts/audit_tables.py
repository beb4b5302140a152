"""An audit's tables of decisions."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand.auditing.figures import LocalLaw, ScoreSummary
from evenhand.groups import group_label
from evenhand.measures.meanings import MEANINGS
from evenhand.measures.verdicts import PASSES
from evenhand.report.columns import COUNT, POINTS, Column, ratio_style
from evenhand.report.document import Block, Table, Text
from evenhand.report.layouts.groups import (
    GROUP,
    PEOPLE,
    SELECTED,
    VERDICT,
    Data,
    Listing,
    measures,
    named,
    others,
    parts,
    quoted,
)

_WAYS = {
    "approve_more": "select more in this group",
    "swap": "swap, keeping the total",
    "approve_fewer": "select fewer in the best",
}


def selection(tables: list[Listing], target: float) -> list[Block]:
    def heading(listing: Listing) -> str:
        unknown = listing.table.unknown
        return f"{listing.title}; {unknown:,} unknown, left out" if unknown else listing.title

    columns = [GROUP, PEOPLE, SELECTED, *measures("selection_rate", "impact_ratio", target=target), VERDICT]
    if tables[0].weighted:
        columns.insert(2, Column("Effective size", "effective_n", COUNT, terminal=False))
    groups = [group for listing in tables for group in listing.groups]
    passing = (group.impact_ratio_ci for group in groups if group.verdict == PASSES)
    note = "Ranges are 95% intervals."
    if any(ends and (ends[0] or 0) < target for ends in passing):
        note += " A ratio's upper end allows for the reference having been picked as the best."
    if not all(group.sizeable for group in groups):
        note += " A small group can fail, but is never the best group."
    if any(listing.table.reference != listing.best.group for listing in tables):
        note += " Ratios are to the named reference; verdicts compare with the best sizeable group."
    return [Table("Selection by group", columns, parts(tables, heading=heading), note, complete=True)]


def employment(tables: list[Listing]) -> list[Block]:
    tests = measures("z") if tables[0].weighted else measures("z", "p_fisher")
    gap = Column("Parity difference, points", "parity_difference", POINTS)
    columns = [GROUP, gap, *measures("below_four_fifths"), *tests, *measures("shortfall")]
    note = "Each test stands alone; unlike the verdicts, it makes no allowance for the other comparisons."
    return [Table("The four-fifths rule and tests of each gap", columns, others(tables), note)]


def remedies(tables: list[Listing], target: float) -> list[Block]:
    def counts(listing: Listing) -> list[Data]:
        return [
            row | {way: max(fix.added, fix.removed) if fix else None for way, fix in group.remedies.items()}
            for group, row in zip(listing.groups, listing.rows, strict=True)
            if group.remedies
        ]

    def costs(listing: Listing) -> list[Data]:
        return [
            {"name": group_label(group.group), "name_note": _WAYS[way], **fix.entries}
            for group in listing.groups
            for way, fix in (group.remedies or {}).items()
            if fix
        ]

    def towards(listing: Listing) -> str:
        return f"{listing.title}, where the best is {quoted(listing.best.group)}"

    ways = [GROUP, *(Column(words.capitalize(), way, COUNT) for way, words in _WAYS.items())]
    lost = POINTS._replace(write=lambda value: f"{100 * value:z.2f}")
    cost = [GROUP, *(Column(f"Selections {key}", key, COUNT) for key in ("added", "removed"))]
    cost.append(Column("Ratio after", "ratio", ratio_style(target)))
    cost += [Column(f"{name} lost, points", f"{name.lower()}_cost", lost) for name in ("Accuracy", "F1")]
    name = f"The fewest decisions to change for a ratio of {target:g}, in three ways"
    alone = "Each row stands alone. A swap changes two decisions. This sizes the gap; it is not advice."
    supposed = (
        "Costs suppose that correct decisions are the ones changed, and that a decision without a "
        "label is correct."
    )
    return [
        Table(name, ways, parts(tables, counts, towards), alone),
        Table("The most that each way can cost", cost, parts(tables, costs, towards), supposed).tucked(),
    ]


def strata(tables: list[Listing], target: float, columns: Sequence[str]) -> list[Block]:
    def within(listing: Listing) -> list[Data]:
        layers = listing.table.strata or ()
        return [
            named(group) | {"stratum": group_label(each.stratum)} for each in layers for group in each.groups
        ]

    if not columns:
        return []
    by = " and ".join(map(str, columns))
    pooled = [GROUP, Column("Conditional difference, points", "conditional_parity_difference", POINTS)]
    pooled += measures("conditional_impact_ratio", target=target)
    pooled += measures("mantel_haenszel_odds_ratio", terminal=False)
    pooled += measures("mantel_haenszel_p", "breslow_day_p")
    apart = [GROUP, Column("Stratum", "stratum"), PEOPLE, SELECTED]
    apart += measures("selection_rate", "impact_ratio", target=target)
    return [
        Table(f"Comparing people of the same {by}", pooled, others(tables)),
        Table(f"Each {by} by itself", apart, parts(tables, within, lambda listing: listing.against)).tucked(),
    ]


def errors(tables: list[Listing]) -> list[Table]:
    if not tables[0].labelled:
        return []
    kinds = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
    counts = [Column(words, key, COUNT) for key, words in kinds.items()] + measures("base_rate")
    rates = measures("tpr", "fpr", "ppv") + measures("npv", "accuracy", terminal=False)
    gaps = measures("equal_opportunity_difference", "predictive_equality_difference")
    gaps += measures("average_odds_difference", "equalized_odds_gap")
    rest = measures(
        "predictive_parity_difference", "accuracy_equality_difference", "treatment_equality_difference"
    )
    points = "Gaps are in percentage points, apart from treatment equality."
    return [
        Table("Decisions against labels", [GROUP, *counts], parts(tables), terminal=False),
        Table("Error rates", [GROUP, *rates], parts(tables), "Positive means favourable."),
        Table("The opposite rates", [GROUP, *measures("fnr", "tnr", "fdr", "for")], parts(tables)).tucked(),
        Table("Gaps in error rates, in percentage points", [GROUP, *gaps], others(tables), terminal=False),
        Table("Gaps in how often decisions are right", [GROUP, *rest], others(tables), points).tucked(),
    ]


def local_law(tables: list[Listing], target: float, score: ScoreSummary | None) -> list[Block]:
    def laid_out(name: str, key: str, counts: list[Column]) -> Table:
        def law(listing: Listing) -> LocalLaw:
            found = listing.table.local_law_144
            return found.scoring if found.scoring and key == "scoring_rate" else found

        def heading(listing: Listing) -> str:
            reference = quoted(law(listing).reference)
            return f"{listing.title}, against {reference}; {listing.table.unknown:,} of unknown category"

        def rows(listing: Listing) -> list[Data]:
            categories = [law(listing).categories[position] for position in listing.order]
            return [
                {
                    **row,
                    **each,
                    key: each["rate"],
                    "name_note": "under 2%" if each["under_two_percent"] else "",
                }
                for row, each in zip(listing.rows, categories, strict=True)
            ]

        figures = [replace(column, interval=False) for column in measures(key, "impact_ratio", target=target)]
        columns = [Column("Category", "name"), Column("Applicants", "n", COUNT), *counts, *figures]
        return Table(name, columns, parts(tables, rows, heading), terminal=False, complete=True)

    text = (
        "These tables are laid out for New York City's Local Law 144, which sets no pass mark. Ratios "
        "are to the highest category that holds 2% of applicants or more, so they can differ from those "
        "above. A category under 2% may be left out of the ratios; here it is shown and marked."
    )
    found = [laid_out("Selection rates by category", "selection_rate", [SELECTED])]
    if score:
        name = f"Scoring rates by category: better than the median of {score.median:g}"
        found.append(laid_out(name, "scoring_rate", []))
    return [Text(text, terminal=False), *found]


def undefined(tables: list[Listing]) -> list[Table]:
    """Why each n/a has no value. A rate's gap is named only where the rate itself has one."""

    def rows(listing: Listing) -> list[Data]:
        found: list[Data] = []
        for group in listing.groups:
            reasons: dict[str, list[str]] = {}
            for key, reason in group.undefined.items():
                if key in MEANINGS:
                    reasons.setdefault(reason, []).append(MEANINGS[key].title)
                elif key.endswith("_gap") and key[:-4] not in group.undefined:
                    reasons.setdefault(reason, []).append(f"{MEANINGS[key[:-4]].title} gap")
            for why, names in reasons.items():
                found.append({"name": group_label(group.group), "what": ", ".join(names), "why": why})
        return found

    columns = [GROUP, Column("Has no value for", "what"), Column("Because", "why")]
    note = "A gap or a test that needs an undefined rate is undefined too."
    return [Table("Why a figure is n/a", columns, parts(tables, rows), note).tucked()]
