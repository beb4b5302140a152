"""How groups are named and ordered in any report, and the words that every report starts and ends with."""

from collections.abc import Callable, Mapping
from typing import Any

from evenhand.auditing.figures import AuditTable
from evenhand.groups import group_label
from evenhand.measures.verdicts import FAILS
from evenhand.report.charts import MOST_ROWS
from evenhand.report.columns import usual
from evenhand.results import Provenance

Data = Mapping[str, Any]
GROUP, PEOPLE = usual("name", "n")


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
        self.title = " × ".join(map(str, table.by))
        self.against = f"{self.title}, against {quoted(table.reference)}"
        rank = self._rank if len(table.groups) > MOST_ROWS else None
        self.order = sorted(range(len(table.groups)), key=rank)
        self.groups = [table.groups[position] for position in self.order]
        self.rows = []
        for group in self.groups:
            reference = group.group == table.reference
            row = named(group, marks({"reference": reference, "small": not group.sizeable}))
            self.rows.append(row | {"scoring_ratio_ci": None} if reference else row)  # its own ratio is exact

    def _rank(self, position: int) -> tuple[Any, ...]:
        group = self.table.groups[position]
        leading = group is self.best or group.group == self.table.reference
        return not leading, group.verdict != FAILS, not group.sizeable, group.selection_rate or 0


Getter = Callable[[Listing], Any]


def parts(
    listings: list[Listing], rows: Getter = lambda each: each.rows, heading: Getter = lambda each: each.title
) -> dict[str, list[Data]]:
    """The rows of several audit tables under subheadings. One column may be audited by two rules."""
    found: dict[str, list[Data]] = {}
    for listing in listings:
        name = heading(listing)
        found[f"{name} ({len(found) + 1})" if name in found else name] = list(rows(listing))
    return found


def others(listings: list[Listing]) -> dict[str, list[Data]]:
    """Every group but the reference, for tables that hold only comparisons."""

    def rows(listing: Listing) -> list[Data]:
        return [row for row in listing.rows if row["group"] != listing.table.reference]

    return parts(listings, rows, lambda listing: listing.against)


def favourable(words: Data) -> str:
    """The sentence that every report starts with, from the words for a decision and for a label."""
    return " ".join(f"Favourable {what}: {rule}." for what, rule in words.items() if rule)


def provenance(source: Provenance, rows: int | None) -> dict[str, str]:
    seed = "" if source.seed is None else f" with seed {source.seed}"
    made = f"evenhand {source.version}, from {rows:,} rows{seed}"
    terms = {"Made by": f"{made}; fingerprint of the counts {source.fingerprint}", "Rerun": source.command}
    return {name: text for name, text in terms.items() if text}
