"""An audit's tables of decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.auditing.figures import LocalLaw, ScoreSummary
from evenhand.groups import group_label
from evenhand.measures.meanings import MEANINGS
from evenhand.measures.verdicts import PASSES
from evenhand.report.columns import COUNT, POINTS, Column, ratio_style, usual
from evenhand.report.document import Block, Grid, Text
from evenhand.report.layouts.groups import GROUP, Data, Listing, named, others, parts, quoted

_WAYS = {
    "approve_more": "select more in this group",
    "swap": "swap, keeping the total",
    "approve_fewer": "select fewer in the best",
}


def selection(tables: list[Listing], target: float) -> Iterator[Block]:
    def heading(listing: Listing) -> str:
        unknown = listing.table.unknown
        return f"{listing.title}; {unknown:,} unknown, left out" if unknown else listing.title

    columns = usual("name", "n", "selected", "selection_rate", "impact_ratio", "verdict", target=target)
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
    yield Grid("Selection by group", columns, parts(tables, heading=heading), note, complete=True)


def employment(tables: list[Listing]) -> Iterator[Block]:
    tests = ["z"] if tables[0].weighted else ["z", "p_fisher"]
    columns = [GROUP, Column("Parity difference, points", "parity_difference", POINTS)]
    columns += usual("below_four_fifths", *tests, "shortfall")
    note = "Each test stands alone; unlike the verdicts, it makes no allowance for the other comparisons."
    yield Grid("The four-fifths rule and tests of each gap", columns, others(tables), note)


def remedies(tables: list[Listing], target: float) -> Iterator[Block]:
    def counts(listing: Listing) -> Iterator[Data]:
        for group, row in zip(listing.groups, listing.rows, strict=True):
            if fixes := group.remedies:
                yield row | {way: max(fix.added, fix.removed) if fix else None for way, fix in fixes.items()}

    def costs(listing: Listing) -> Iterator[Data]:
        for group in listing.groups:
            for way, fix in (group.remedies or {}).items():
                if fix:
                    yield {"name": group_label(group.group), "name_note": _WAYS[way], **fix.entries}

    def towards(listing: Listing) -> str:
        return f"{listing.title}, where the best is {quoted(listing.best.group)}"

    ways = [GROUP, *(Column(words.capitalize(), way, COUNT) for way, words in _WAYS.items())]
    name = f"The fewest decisions to change for a ratio of {target:g}, in three ways"
    note = "Each row stands alone. A swap changes two decisions. This sizes the gap; it is not advice."
    yield Grid(name, ways, parts(tables, counts, towards), note)

    lost = POINTS._replace(write=lambda value: f"{100 * value:z.2f}")
    cost = [GROUP, *(Column(f"Selections {key}", key, COUNT) for key in ("added", "removed"))]
    cost.append(Column("Ratio after", "ratio", ratio_style(target)))
    cost += [Column(f"{name} lost, points", f"{name.lower()}_cost", lost) for name in ("Accuracy", "F1")]
    note = (
        "Costs suppose that correct decisions are the ones changed, and that a decision without a "
        "label is correct."
    )
    yield Grid("The most that each way can cost", cost, parts(tables, costs, towards), note).tucked()


def strata(tables: list[Listing], target: float, columns: Sequence[str]) -> Iterator[Block]:
    def within(listing: Listing) -> Iterator[Data]:
        for stratum in listing.table.strata or ():
            yield from (named(group) | {"stratum": group_label(stratum.stratum)} for group in stratum.groups)

    if not columns:
        return
    by = " and ".join(map(str, columns))
    pooled = [GROUP, Column("Conditional difference, points", "conditional_parity_difference", POINTS)]
    pooled += usual("conditional_impact_ratio", target=target)
    pooled += usual("mantel_haenszel_odds_ratio", terminal=False)
    pooled += usual("mantel_haenszel_p", "breslow_day_p")
    yield Grid(f"Comparing people of the same {by}", pooled, others(tables))

    each = usual("name", "stratum", "n", "selected", "selection_rate", "impact_ratio", target=target)
    yield Grid(f"Each {by} by itself", each, parts(tables, within, lambda listing: listing.against)).tucked()


def errors(tables: list[Listing]) -> Iterator[Grid]:
    if not tables[0].labelled:
        return
    kinds = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
    counts = [GROUP, *(Column(words, key, COUNT) for key, words in kinds.items()), *usual("base_rate")]
    yield Grid("Decisions against labels", counts, parts(tables), terminal=False)

    rates = usual("name", "tpr", "fpr", "ppv") + usual("npv", "accuracy", terminal=False)
    yield Grid("Error rates", rates, parts(tables), "Positive means favourable.")
    yield Grid("The opposite rates", usual("name", "fnr", "tnr", "fdr", "for"), parts(tables)).tucked()

    gaps = usual("name", "equal_opportunity_difference", "predictive_equality_difference")
    gaps += usual("average_odds_difference", "equalized_odds_gap")
    yield Grid("Gaps in error rates, in percentage points", gaps, others(tables), terminal=False)

    rest = usual("name", "predictive_parity_difference", "accuracy_equality_difference")
    rest += usual("treatment_equality_difference")
    note = "Gaps are in percentage points, apart from treatment equality."
    yield Grid("Gaps in how often decisions are right", rest, others(tables), note).tucked()


def local_law(tables: list[Listing], target: float, score: ScoreSummary | None) -> Iterator[Block]:
    text = (
        "These tables are laid out for New York City's Local Law 144, which sets no pass mark. Ratios "
        "are to the highest category that holds 2% of applicants or more, so they can differ from those "
        "above. A category under 2% may be left out of the ratios; here it is shown and marked."
    )
    yield Text(text, terminal=False)
    yield _categories("Selection rates by category", tables, ["selected", "selection_rate"], target)
    if score:
        name = f"Scoring rates by category: better than the median of {score.median:g}"
        yield _categories(name, tables, ["scoring_rate"], target)


def _categories(name: str, tables: list[Listing], keys: list[str], target: float) -> Grid:
    """One table of Local Law 144. The last of ``keys`` is its rate."""

    def law(listing: Listing) -> LocalLaw:
        found = listing.table.local_law_144
        return found.scoring if found.scoring and "scoring_rate" in keys else found

    def heading(listing: Listing) -> str:
        unknown = f"{listing.table.unknown:,} of unknown category"
        return f"{listing.title}, against {quoted(law(listing).reference)}; {unknown}"

    def rows(listing: Listing) -> Iterator[Data]:
        for position, row in zip(listing.order, listing.rows, strict=True):
            category = law(listing).categories[position]
            note = "under 2%" if category["under_two_percent"] else ""
            yield {**row, **category, keys[-1]: category["rate"], "name_note": note}

    figures = [replace(column, interval=False) for column in usual(*keys, "impact_ratio", target=target)]
    columns = [Column("Category", "name"), Column("Applicants", "n", COUNT), *figures]
    return Grid(name, columns, parts(tables, rows, heading), terminal=False, complete=True)


def undefined(tables: list[Listing]) -> Iterator[Grid]:
    """Why each n/a has no value. A rate's gap is named only where the rate itself has one."""

    def rows(listing: Listing) -> Iterator[Data]:
        for group in listing.groups:
            reasons: dict[str, list[str]] = {}
            for key, reason in group.undefined.items():
                if key in MEANINGS:
                    reasons.setdefault(reason, []).append(MEANINGS[key].title)
                elif key.endswith("_gap") and key[:-4] not in group.undefined:
                    reasons.setdefault(reason, []).append(f"{MEANINGS[key[:-4]].title} gap")
            for why, names in reasons.items():
                yield {"name": group_label(group.group), "what": ", ".join(names), "why": why}

    columns = [GROUP, Column("Has no value for", "what"), Column("Because", "why")]
    note = "A gap or a test that needs an undefined rate is undefined too."
    yield Grid("Why a figure is n/a", columns, parts(tables, rows), note).tucked()
