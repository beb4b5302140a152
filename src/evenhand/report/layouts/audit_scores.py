"""An audit's tables of a score, and its slider over other cut-offs."""

import math

from evenhand.auditing.figures import Cutoff, ScoreSummary
from evenhand.report.columns import COUNT, FINE, NUMBER, PERCENT, Column, ratio_style
from evenhand.report.document import MOST_PAGE_ROWS, Block, Slider, Table, Text
from evenhand.report.layouts.groups import GROUP, PEOPLE, SELECTED, Data, Listing, measures, others, parts


def scoring(tables: list[Listing], target: float, score: ScoreSummary | None) -> list[Block]:
    if not score:
        return []
    columns = [GROUP, Column("Scored", "scored", COUNT, terminal=not tables[0].labelled)]
    columns += [*measures("scoring_rate"), Column("Scoring ratio", "scoring_ratio", ratio_style(target))]
    note = f"The scoring rate is the share who score better than the median, {score.median:g}."
    if not score.exact:
        note += " The many distinct scores were put in fine bins, so AUC is approximate."
    name = f"The score {score.column}, where {'high' if score.high else 'low'} is favourable"
    if not tables[0].labelled:
        return [Table(name, columns, parts(tables), note)]
    return [Table(name, columns + measures("auc"), parts(tables), note), *_by_label(tables)]


def _by_label(tables: list[Listing]) -> list[Block]:
    means = {"mean_score_positive": "favourable label", "mean_score_negative": "unfavourable label"}
    scale = max(abs(group.measures[key] or 0) for group in tables[0].groups for key in means)
    digits = max(2 - math.floor(math.log10(scale or 1)), 0)
    style = NUMBER._replace(write=lambda value: f"{value:z,.{digits}f}")
    own = [Column(f"Mean score, {words}", key, style) for key, words in means.items()]
    gaps = [Column(f"Gap in mean score, {words}", f"{key}_gap", style) for key, words in means.items()]
    gaps.append(Column("Gap in AUC", "auc_gap", FINE))
    bands = [GROUP, Column("Score from", "from", NUMBER), Column("Score to", "to", NUMBER), PEOPLE]
    bands.append(Column("Share with a favourable label", "calibration", PERCENT))
    single = [listing for listing in tables if len(listing.table.by) == 1]
    return [
        Table("Balance: the mean score by label", [GROUP, *own], parts(tables)).tucked(),
        Table("Gaps in balance and AUC", [GROUP, *gaps], others(tables)).tucked(),
        Table("Calibration of sizeable groups", bands, parts(single, _bands)).tucked(),
    ]


def _bands(listing: Listing) -> list[Data]:
    return [
        {
            **band,
            "name": row["name"],
            "calibration": band["base_rate"],
            "calibration_ci": band["base_rate_ci"],
        }
        for group, row in zip(listing.groups, listing.rows, strict=True)
        if group.sizeable
        for band in sorted(group.measures["calibration"], key=lambda band: band["from"])
    ]


def sliders(tables: list[Listing], target: float, score: ScoreSummary | None) -> list[Block]:
    if not score:
        return []
    text = (
        "Each table shows what an audit would find if the score alone decided. Ratios are to the best "
        "sizeable group at that cut-off. The slider starts where the number selected is nearest the real one."
    )
    rule = f"{score.column}{'>=' if score.high else '<='}"
    found = [_slider(listing, target, rule) for listing in tables if listing.table.cutoffs]
    return [Text(text, terminal=False), *found]


def _slider(listing: Listing, target: float, rule: str) -> Slider:
    shown = listing.groups[:MOST_PAGE_ROWS]
    names = [
        {"name": row["name"], "name_note": "" if group.sizeable else "small", "n": group.measures["scored"]}
        for group, row in zip(shown, listing.rows, strict=False)
    ]

    def rows(step: Cutoff) -> list[Data]:
        found: list[Data] = []
        for position, name in zip(listing.order, names, strict=False):
            ratio = step.groups[position]["impact_ratio"]
            note = f"under {target:g}" if ratio is not None and ratio < target - 1e-12 else ""
            note = "best" if position == step.reference else note
            found.append({**name, **step.groups[position], "impact_ratio_note": note})
        return found

    cutoffs = sorted(listing.table.cutoffs or (), key=lambda step: step.cutoff)
    steps = [(rule + repr(step.cutoff).removesuffix(".0"), rows(step)) for step in cutoffs]
    real = sum(group.selected for group in listing.groups)
    misses = [abs(sum(group["selected"] for group in step.groups) - real) for step in cutoffs]
    start = misses.index(min(misses))
    label, records = steps[start]
    columns = [GROUP, PEOPLE, SELECTED, *measures("selection_rate", "impact_ratio", target=target)]
    note = (
        f"The first {len(shown):,} of {len(listing.groups):,} groups."
        if len(shown) < len(listing.groups)
        else ""
    )
    title = f"By {listing.title}"
    return Slider(
        f"{title}, at {label}", columns, records, note, False, steps=steps, start=start, page_title=title
    )
