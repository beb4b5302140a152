"""The report of an examination. It names rows by number, and shows no person's values."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from evenhand.diagnostics import results
from evenhand.diagnostics.balance import THIN
from evenhand.diagnostics.finding import RATE_WORDS
from evenhand.groups import group_label
from evenhand.report import charts
from evenhand.report.charts import MOST_PAIRS, Mark, Row
from evenhand.report.columns import COUNT, DECIMAL, FINE, P_VALUE, PERCENT, POINTS, Column
from evenhand.report.document import Block, Document, Grid, Plot, Section, Text
from evenhand.report.layouts import causes
from evenhand.report.layouts.groups import GROUP, PEOPLE, favourable, marks, named

_MOST_PROXIES = 6
_METHOD = {
    "subgroups": "Each sensitive group is tried under every pair of conditions on the other columns, in a "
    "random half of the rows. Its peers are the others who meet the same conditions. The best rules are "
    "then tested on the unseen rows by Fisher's test, at 5% over all of them together. Rates, gaps and 95% "
    "intervals come from the unseen rows, and sizes from all rows.",
    "proxies": "Boosting predicts each group from the other columns, and is scored on rows it did not train "
    "on. An AUC of 0.5 and a balanced error rate (Feldman et al. 2015) of 50% mean that it learnt nothing.",
    "data": "The prejudice index (Kamishima et al. 2012) is the mutual information of the outcome and the "
    "attribute, in nats. It is 0 if they are independent; normalised, it is at most 1.",
    "individuals": "Distance is Euclidean over the non-sensitive columns, with numbers scaled from 0 "
    "to 1 and categories one-hot. People who tie for the last of the nearest places share them.",
}


def layout(result: results.Examination) -> Document:
    parts: list[tuple[str, Any, Callable[[Any], Iterator[Block]], str | None]] = [
        ("Hidden subgroups", result.hidden, _subgroups, _METHOD["subgroups"]),
        ("Proxies", result.predictability, _proxies, _METHOD["proxies"]),
        ("The data", result.data, _data, _METHOD["data"]),
        ("Similar people", result.individuals, _individuals, _METHOD["individuals"]),
        ("Flip test", result.flip_test, causes.flip_blocks, None),
        ("Causes", result.causes, _causes, f"{causes.ON_PATHS} {causes.ON_COUNTERFACTUALS}"),
    ]
    source = result.provenance
    return Document(
        "Where bias hides",
        favourable(result.favourable) or "No outcome was named, so none was taken as favourable.",
        result.finding,
        sections=[Section(name, blocks(part)) for name, part, blocks, _ in parts if part],
        notes=result.notes,
        method=[method for _, part, _, method in parts if part and method],
        provenance={
            "Made by": f"evenhand {source.version}, from {result.rows:,} rows; seed {source.seed}",
            **({"Rerun": source.command} if source.command else {}),
            "Columns examined": ", ".join(source.features or ["none"]),
        },
    )


def _subgroups(part: results.HiddenSubgroups) -> Iterator[Block]:
    columns = [
        Column("Rule", "rule"),
        Column("People", "size", COUNT),
        Column("Rate", "rate", PERCENT, interval=False),
        Column("Peers", "peer_rate", PERCENT, interval=False),
        Column("Gap, points", "gap", POINTS),
        Column("Adjusted p", "p_adjusted", P_VALUE, terminal=False),
    ]
    counts = f"Searched {part.rows_searched:,} rows and kept {part.rows_unseen:,} for confirmation."
    yield Text(counts if part.findings else f"Nothing was confirmed. {counts}")
    for measure in part.measures:
        if found := [finding for finding in part.findings if finding.measure == measure]:
            heading = f"Share of {RATE_WORDS[measure]}"
            rows = [
                Row(f.rule, [Mark(f.rate, f.rate_ci, "subgroup"), Mark(f.peer_rate, f.peer_rate_ci, "peers")])
                for f in found[:MOST_PAIRS]
            ]
            name = "subgroups" if found[0] is part.findings[0] else f"subgroups_{measure}"
            draw = partial(charts.intervals, rows=rows, label="Rate in the unseen rows")
            note = "Peers meet the same conditions but are outside the sensitive group."
            yield Grid(heading, columns, found, note)
            yield Plot(name, heading, draw)


def _proxies(attributes: Sequence[results.AttributeProxies]) -> Iterator[Block]:
    """The keys are not ``auc``, which the glossary would explain as a score's."""
    groups = [
        {
            "name": f"{entry.attribute} = {group.group}",
            "area": group.auc,
            "area_ci": group.auc_ci,
            "error": group.balanced_error_rate,
            "top": group.features[0].column,
        }
        for entry in attributes
        for group in entry.groups
    ]
    groups += [
        {"name": a.attribute, "name_note": "too few", "area": None} for a in attributes if not a.groups
    ]
    columns = [GROUP, Column("AUC", "area", DECIMAL), Column("Balanced error", "error", PERCENT)]
    heading = "How well the other columns predict each group"
    yield Grid(heading, [*columns, Column("Main proxy", "top")], groups)
    figures = [Column("AUC alone", "alone", DECIMAL), Column("Lost if shuffled", "loss", FINE)]
    for entry in (entry for entry in attributes if entry.features):
        heading = f"What gives away {entry.attribute} = {entry.group}"
        shown = entry.features[:_MOST_PROXIES]
        rows = [Row(proxy.column, [Mark(proxy.auc)], f"{proxy.auc:.2f}") for proxy in shown]
        draw = partial(charts.intervals, rows=rows, label="AUC alone", style=DECIMAL, target=(0.5, "chance"))
        yield Grid(heading, [Column("Column", "column"), *figures], [{**p, "alone": p.auc} for p in shown])
        yield Plot(f"proxies_{entry.attribute}", heading, draw)


def _data(part: results.Balance) -> Iterator[Block]:
    columns = [GROUP, PEOPLE, Column("Share", "share", PERCENT)]
    if part.outcome:
        columns += [
            Column("Favourable", "favourable", COUNT),
            Column("Unfavourable", "unfavourable", COUNT, terminal=False),
            Column("Rate", "rate", PERCENT),
            Column("Gap to the rest", "gap", POINTS, terminal=False),
        ]
    heading = f"Subgroups and their {part.outcome}s" if part.outcome else "Subgroups"
    thin = f"A thin subgroup has fewer than {THIN} rows." if any(cell.thin for cell in part.cells) else ""
    yield Grid(heading, columns, [named(cell, _lack(cell)) for cell in part.cells], thin)
    if part.empty:
        more = part.empty_count - len(part.empty)
        rest = f"; and {more:,} more" if more else ""
        yield Text(f"Nobody is in: {'; '.join(map(group_label, part.empty))}{rest}.")
    figures = [Column("Nats", "index", FINE), Column("Normalised", "normalised", FINE)]
    indexes = [{**entry, "name": " × ".join(entry.by)} for entry in part.prejudice]
    yield Grid("Prejudice index", [Column("Attribute", "name"), *figures], indexes)
    columns = [Column("Group", "group"), PEOPLE, Column("Blank", "rate", PERCENT)]
    blanks = {f"{entry.column}, by {entry.attribute}": entry.groups for entry in part.missing}
    missing = Grid("Blanks by group", columns, blanks)
    yield missing if len(blanks) <= 6 else missing.tucked()


def _lack(cell: results.SubgroupSize) -> str:
    absent = {f"none {side}": cell.get(side) == 0 for side in ("favourable", "unfavourable")}
    return marks({"thin": cell.thin, **absent})


def _individuals(part: results.Individuals) -> Iterator[Block]:
    low, high = part.consistency_ci
    sampled = "" if part.exact else f" (95% interval {low:.3f} to {high:.3f}, from {part.asked:,} people)"
    measure = f"Consistency of {part.outcome}s with each person's {part.neighbours} nearest neighbours"
    columns = [Column("Better off", "better"), Column("Worse off", "worse")]
    columns += [Column("Distance", "distance", FINE), Column("Difference", "gap", FINE)]
    pairs = [{**pair, "better": f"row {pair.rows[0]}", "worse": f"row {pair.rows[1]}"} for pair in part.pairs]
    yield Text(f"{measure}: {part.consistency:.3f}{sampled}.")
    yield Grid(f"Neighbours whose {part.pairs_by}s differ by most beyond their distance", columns, pairs)


def _causes(part: results.Causes) -> Iterator[Block]:
    yield causes.path_table(part.paths, part.outcome)
    yield from causes.counterfactual_blocks(part.counterfactual)
