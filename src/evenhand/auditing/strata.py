"""An audit table's comparisons within strata."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.auditing.cells import Cells, Grouping
from evenhand.auditing.records import records
from evenhand.auditing.table import Table, own_figures
from evenhand.errors import InputError
from evenhand.measures.contrasts import contrast
from evenhand.measures.stratified import across_strata

MAX_STRATUM_CELLS = 200_000


def add_strata(result: dict[str, Any], table: Table, cells: Cells, strata: Grouping) -> None:
    """Add the pooled figures to each group of ``result``, and list the groups of every stratum."""
    count, width, groups = len(table.groups), len(strata), table.grouping.codes
    if count * width > MAX_STRATUM_CELLS:
        raise InputError(
            f"{count:,} groups in {width:,} strata is over the limit of {MAX_STRATUM_CELLS:,} cells."
        )
    tally = cells.tally(
        np.where((groups < 0) | (strata.codes < 0), -1, groups * width + strata.codes), count * width
    )
    grid = np.arange(count * width).reshape(count, width)
    share = tally.share("selection_rate")
    pooled = records(across_strata(share[grid], share[grid[[table.reference]]]))
    pooled[table.reference] = dict.fromkeys(pooled[table.reference])
    for group, figures in zip(result["groups"], pooled, strict=True):
        group.update(figures)

    present = np.flatnonzero(share.people)
    columns = {
        "group": [table.groups[position] for position in present // width],
        **own_figures(tally[present], False, table.weighted),
        **contrast(tally[present], tally[grid[table.reference, present % width]], labelled=False),
    }
    result["strata"] = [{"stratum": stratum, "groups": []} for stratum in strata.described()]
    for position, record in zip(present % width, records(columns), strict=True):
        result["strata"][position]["groups"].append(record)
