"""From an engine's grouped rows to counts: rules are settled on the few values that come back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.errors import InputError
from evenhand.groups import Attribute, distinct, require_met
from evenhand.measures.counts import Counts
from evenhand.measures.rates import kinds
from evenhand.preparing.aggregate import Aggregation
from evenhand.preparing.selection import Selection
from evenhand.preparing.source import Source
from evenhand.results import Favourable
from evenhand.rules import Rule, Split

if TYPE_CHECKING:
    import pandas as pd

#: Each row's position among a key's values, those values, and whether they are numbers.
Values = tuple[np.ndarray, Any, bool]


class Counting:
    """Groups a source's rows once, which gives ``counts``. It can then decode finer groupings alike."""

    def __init__(self, source: Source, selection: Selection) -> None:
        self.source = source
        self.selection = selection
        self.aggregation = Aggregation(source, selection)
        if source.huge:
            self.aggregation.refuse_early()
        self.grouped = self.aggregation.counts()
        self._check()
        self._found = self._values(self.grouped)
        self._keys = {rule: self._attribute(rule) for rule in [*selection.sensitive, *selection.strata]}
        self._outcomes = [self._split(rule) for rule in (selection.decision, selection.label) if rule]
        self.counts, self.decided = self.decode(self.grouped)
        if not self.counts.tally().weight.any():
            raise InputError("Every row that has a decision has a weight or count of zero.")

    def _check(self) -> None:
        if self.grouped.empty:
            raise InputError("The table has no rows.")
        for name, what in (("count", "a whole number"), ("weight", "a number")):
            column = getattr(self.selection, name)
            if column and (bad := int(self.grouped[f"bad_{name}"].sum())):
                raise InputError(
                    f"Each {name} must be {what} of zero or more; in {column!r}, {bad:,} row(s) are not."
                )

    def _values(self, grouped: pd.DataFrame) -> dict[Rule, Values]:
        found = {}
        for rule, name in self.aggregation.keys.items():
            codes, values, _ = distinct(grouped[name])
            values, numeric = self.source.typed(rule.column, values)
            found[rule] = codes, values, numeric or self.aggregation.types[rule.column].is_numeric()
        return found

    def _attribute(self, rule: Rule) -> Attribute:
        codes, values, numeric = self._found[rule]
        sizes = np.bincount(codes, _people(self.grouped))
        return Attribute.fit(rule, values, sizes, numeric=numeric and rule in self.selection.sensitive)

    def _split(self, rule: Rule) -> Split:
        codes, values, _ = self._found[rule]
        split = rule.split(values, np.bincount(codes, _people(self.grouped)))
        require_met(split, self._sides(split, self._found[rule]))
        return split

    def _sides(self, split: Split, found: Values) -> np.ndarray:
        codes, values, _ = found
        applied = self.aggregation.is_applied(split.rule)
        return (np.asarray(values, dtype=np.intp) if applied else split.sides(values))[codes]

    def _codes(self, attribute: Attribute, found: Values) -> np.ndarray:
        if attribute.split:
            return attribute.by_side(self._sides(attribute.split, found))
        codes, values, _ = found
        return attribute.codes(values)[codes]

    def decode(self, grouped: pd.DataFrame) -> tuple[Counts, np.ndarray]:
        """The grouped rows that have a decision, as counts, and the mask that picks them."""
        found = self._found if grouped is self.grouped else self._values(grouped)
        sides = [self._sides(split, found[split.rule]) for split in self._outcomes]
        people = _people(grouped)
        kept = (sides[0] >= 0) & (people > 0)
        sums = {"people": people}
        if self.selection.weight:
            sums |= {name: grouped[name].to_numpy(dtype=float) for name in ("weight", "square")}
        words = dict(zip(("decision", "label"), map(Split.words, self._outcomes), strict=False))
        noting: list[Any] = [self.source, *self._keys.values(), *self._outcomes]
        counts = Counts(
            keys=list(self._keys.values()),
            sensitive=len(self.selection.sensitive),
            codes=np.array([self._codes(each, found[rule])[kept] for rule, each in self._keys.items()]),
            kind=kinds(*sides)[kept],
            sums={name: values[kept] for name, values in sums.items()},
            favourable=Favourable(**words),
            rules=self.selection.rules(),
            rows_read=int(grouped["rows"].sum()),
            undecided=int(people[~kept].sum()),
            notes=list(dict.fromkeys(note for part in noting for note in part.notes)),
        )
        return counts, kept


def _people(grouped: pd.DataFrame) -> np.ndarray:
    return grouped["people" if "people" in grouped else "rows"].to_numpy(dtype=float)
