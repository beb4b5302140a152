"""An audit's tables of a score, and its slider over other cut-offs."""

import math
from collections.abc import Iterator
from functools import partial

from evenhand.auditing.figures import Cutoff, ScoreSummary
from evenhand.groups import group_label
from evenhand.report.columns import COUNT, FINE, NUMBER, PERCENT, Column, usual
from evenhand.report.document import MOST_PAGE_ROWS, Block, Grid, Slider, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, Data, Listing, others, parts


def scoring(tables: list[Listing], target: float, score: ScoreSummary | None) -> Iterator[Grid]:
    if not score:
        return
    labelled = tables[0].labelled
    columns = [GROUP, Column("Scored", "scored", COUNT, terminal=not labelled)]
    columns += usual("scoring_rate", "scoring_ratio", target=target)
    note = f"The scoring rate is the share who score better than the median, {score.median:g}."
    if not score.exact:
        note += " The many distinct scores were put in fine bins, so AUC is approximate."
    name = f"The score {score.column}, where {'high' if score.high else 'low'} is favourable"
    yield Grid(name, columns + usual("auc") if labelled else columns, parts(tables), note)
    if labelled:
        yield from _by_label(tables)


def _by_label(tables: list[Listing]) -> Iterator[Grid]:
    means = {"mean_score_positive": "favourable label", "mean_score_negative": "unfavourable label"}
    scale = max(abs(group.measures[key] or 0) for group in tables[0].groups for key in means)
    digits = max(2 - math.floor(math.log10(scale or 1)), 0)
    style = NUMBER._replace(write=lambda value: f"{value:z,.{digits}f}")
    own = [Column(f"Mean score, {words}", key, style) for key, words in means.items()]
    yield Grid("Balance: the mean score by label", [GROUP, *own], parts(tables)).tucked()

    gaps = [Column(f"Gap in mean score, {words}", f"{key}_gap", style) for key, words in means.items()]
    gaps.append(Column("Gap in AUC", "auc_gap", FINE))
    yield Grid("Gaps in balance and AUC", [GROUP, *gaps], others(tables)).tucked()

    bands = [GROUP, Column("Score from", "from", NUMBER), Column("Score to", "to", NUMBER), PEOPLE]
    bands.append(Column("Share with a favourable label", "calibration", PERCENT))
    single = [listing for listing in tables if len(listing.table.by) == 1]
    yield Grid("Calibration of sizeable groups", bands, parts(single, _bands)).tucked()


def _bands(listing: Listing) -> Iterator[Data]:
    for group in (group for group in listing.groups if group.sizeable):
        for band in sorted(group.measures["calibration"], key=lambda band: band["from"]):
            share = {"calibration": band["base_rate"], "calibration_ci": band["base_rate_ci"]}
            yield {**band, **share, "name": group_label(group.group)}


def sliders(tables: list[Listing], target: float, score: ScoreSummary | None) -> Iterator[Block]:
    if not score:
        return
    text = (
        "Each table shows what an audit would find if the score alone decided. Ratios are to the best "
        "sizeable group at that cut-off. The slider starts where the number selected is nearest the real one."
    )
    yield Text(text, terminal=False)
    rule = f"{score.column}{'>=' if score.high else '<='}"
    yield from (_slider(listing, target, rule) for listing in tables if listing.table.cutoffs)


def _slider(listing: Listing, target: float, rule: str) -> Slider:
    def rows(step: Cutoff) -> Iterator[Data]:
        for position, group, row in zip(shown, listing.groups, listing.rows, strict=False):
            ratio = step.groups[position]["impact_ratio"]
            under = f"under {target:g}" if ratio is not None and ratio < target - 1e-12 else ""
            note = "best" if position == step.reference else under
            own = {"name": row["name"], "name_note": "" if group.sizeable else "small", "n": row["scored"]}
            yield {**own, **step.groups[position], "impact_ratio_note": note}

    shown = listing.order[:MOST_PAGE_ROWS]
    cutoffs = sorted(listing.table.cutoffs or (), key=lambda step: step.cutoff)
    steps = [(rule + repr(step.cutoff).removesuffix(".0"), partial(rows, step)) for step in cutoffs]
    real = sum(group.selected for group in listing.groups)
    misses = [abs(sum(group["selected"] for group in step.groups) - real) for step in cutoffs]
    start = misses.index(min(misses))
    records = list(rows(cutoffs[start]))
    columns = usual("name", "n", "selected", "selection_rate", "impact_ratio", target=target)
    note = f"The first {len(shown):,} of {len(listing.order):,} groups." if shown != listing.order else ""
    title = f"By {listing.title}"
    name = f"{title}, at {steps[start][0]}"
    return Slider(name, columns, records, note, steps=steps, start=start, page_title=title)
