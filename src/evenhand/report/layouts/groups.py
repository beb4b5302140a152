"""How groups are named and ordered in any report, and the words and columns that all reports share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from evenhand.groups import group_label
from evenhand.measures.meanings import MEANINGS
from evenhand.measures.verdicts import FAILS
from evenhand.report import columns
from evenhand.report.charts import MOST_ROWS
from evenhand.report.columns import COUNT, Column
from evenhand.results import Provenance

if TYPE_CHECKING:
    from evenhand.auditing.figures import AuditTable

Data = Mapping[str, Any]
GROUP = Column("Group", "name")
PEOPLE = Column("People", "n", COUNT)
SELECTED = Column("Selected", "selected", COUNT)
VERDICT = Column("Verdict", "verdict", columns.VERDICT)
_STYLES = {
    **dict.fromkeys(["p_fisher", "mantel_haenszel_p", "breslow_day_p"], columns.P_VALUE),
    **dict.fromkeys(["f1", "consistency"], columns.FINE),
    "auc": columns.FINE._replace(between="–"),
    "below_four_fifths": columns.YES_NO,
    "shortfall": columns.TENTHS,
    "treatment_equality_difference": columns.SIGNED,
    "z": columns.DECIMAL,
}


def measures(*keys: str, target: float = 0, terminal: bool = True) -> list[Column]:
    """Columns for measures of ``MEANINGS``. Ratios need the ``target``, so as not to be rounded up to it."""
    endings = {"ratio": columns.ratio_style(target), "difference": columns.POINTS, "gap": columns.POINTS}
    styles = [_STYLES.get(key) or endings.get(key.split("_")[-1], columns.PERCENT) for key in keys]
    return [
        Column(MEANINGS[key].title, key, style, terminal=terminal)
        for key, style in zip(keys, styles, strict=True)
    ]


def title(table: Data) -> str:
    return " × ".join(map(str, table["by"]))


def header(key: str) -> str:
    return key.replace("_", " ").capitalize()


def quoted(group: Data) -> str:
    return f"“{group_label(group)}”"


def named(record: Data, note: str = "") -> dict[str, Any]:
    """A record with a ``group``, as a row for the column ``GROUP``."""
    return {**getattr(record, "entries", record), "name": group_label(record["group"]), "name_note": note}


def marks(given: Mapping[str, object]) -> str:
    """The words that apply, as a remark beside a name."""
    return ", ".join(word for word, applies in given.items() if applies)


class Listing:
    """An audit's table in a report's order. Of many groups, those that matter come first, to outlast a cut."""

    def __init__(self, table: AuditTable) -> None:
        self.table = table
        self.best = table.groups[table.best]
        self.labelled = "tp" in self.best.measures
        self.weighted = "effective_n" in self.best.measures
        self.title = title(table)
        self.against = f"{self.title}, against {quoted(table.reference)}"
        self.order = sorted(
            range(len(table.groups)), key=self._rank if len(table.groups) > MOST_ROWS else None
        )
        self.groups = [table.groups[position] for position in self.order]
        self.rows = []
        for group in self.groups:
            reference = group.group == table.reference
            row = named(group, marks({"reference": reference, "small": not group.sizeable}))
            self.rows.append(row | {"scoring_ratio_ci": None} if reference else row)  # its own ratio is exact
        self.others = [row for row in self.rows if row["group"] != table.reference]

    def _rank(self, position: int) -> tuple[Any, ...]:
        group = self.table.groups[position]
        leading = group is self.best or group.group == self.table.reference
        return not leading, group.verdict != FAILS, not group.sizeable, group.selection_rate or 0


def parts(
    listings: Iterable[Listing],
    rows: Callable[[Listing], list[Any]] = lambda listing: listing.rows,
    heading: Callable[[Listing], str] = lambda listing: listing.title,
) -> dict[str, list[Any]]:
    """The rows of several audit tables under subheadings. One column may be audited by two rules."""
    found: dict[str, list[Any]] = {}
    for listing in listings:
        name = heading(listing)
        found[f"{name} ({len(found) + 1})" if name in found else name] = rows(listing)
    return found


def others(listings: Iterable[Listing]) -> dict[str, list[Any]]:
    """Every group but the reference, for tables that hold only comparisons."""
    return parts(listings, lambda listing: listing.others, lambda listing: listing.against)


def favourable(words: Data) -> str:
    """The sentence that every report starts with, from the words for a decision and for a label."""
    return " ".join(f"Favourable {what}: {rule}." for what, rule in words.items() if rule)


def provenance(source: Provenance, rows: int | None) -> dict[str, str]:
    seed = "" if source.seed is None else f" with seed {source.seed}"
    made = (
        f"evenhand {source.version}, from {rows:,} rows{seed}; fingerprint of the counts {source.fingerprint}"
    )
    return {"Made by": made, "Rerun": source.command} if source.command else {"Made by": made}
