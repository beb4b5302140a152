"""An audit table's comparisons within strata."""

from typing import Any

import numpy as np

from evenhand.auditing.figures import GroupRates, Stratum
from evenhand.auditing.group_table import GroupTable, own_figures
from evenhand.measures.contrasts import contrast
from evenhand.measures.grouping import Grouping
from evenhand.measures.intervals import Estimate
from evenhand.measures.records import records
from evenhand.measures.stratified import across_strata


def within_strata(table: GroupTable, strata: Grouping) -> tuple[dict[str, Any], list[Stratum]]:
    """Each group's pooled figures, as columns, and the groups of every stratum."""
    tally = table.grouping.within(strata)
    grid = np.arange(len(tally)).reshape(len(table.groups), len(strata))
    share = tally.share("selection_rate")
    pooled = across_strata(share[grid], share[grid[[table.reference]]])
    for figure in pooled.values():  # the reference is not compared with itself
        (figure.value if isinstance(figure, Estimate) else figure)[table.reference] = np.nan

    present = np.flatnonzero(share.people)
    group, stratum = np.divmod(present, len(strata))
    columns = {
        "group": [table.groups[position] for position in group],
        **own_figures(tally[present], False, table.weighted),
        **contrast(tally[present], tally[grid[table.reference, stratum]], labelled=False),
    }
    members: list[list[GroupRates]] = [[] for _ in range(len(strata))]
    for position, row in zip(stratum, records(columns), strict=True):
        members[position].append(GroupRates.of(row))
    named = zip(strata.described(), members, strict=True)
    return pooled, [Stratum(stratum=name, groups=groups) for name, groups in named]
