"""The one GROUP BY behind an audit, written once for every engine.

Rows are grouped by their raw values, because engines disagree about casts. Only a cut-off on a number
is applied by the engine, since its column may hold as many values as there are rows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import narwhals as nw

from evenhand.errors import InputError
from evenhand.groups import MOST_SPELLINGS, require_few_groups
from evenhand.preparing.selection import Selection
from evenhand.preparing.source import Source
from evenhand.rules import Rule

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 2_000_000
_LARGEST = 1e150  #: beyond this, a square would overflow


class Aggregation:
    """Counts a source's rows by the selection's keys. The results are small pandas frames."""

    def __init__(self, source: Source, selection: Selection) -> None:
        self.selection = selection
        cuts = [rule.column for rule in selection.keys if rule.is_cut]
        columns = list(dict.fromkeys([*(rule.column for rule in selection.keys), *selection.amounts]))
        self.frame = source.select(columns, list(dict.fromkeys(cuts + selection.amounts)))
        schema = self.frame.collect_schema()
        self.names = dict(zip(columns, schema.names(), strict=True))
        self.types = dict(zip(columns, schema.dtypes(), strict=True))
        for column, dtype in self.types.items():
            if dtype.is_nested():
                raise InputError(
                    f"{column!r} holds lists or records; an audit needs one plain value per row."
                )
            if column in selection.amounts and not (dtype.is_numeric() or dtype == nw.Boolean):
                raise InputError(f"{column!r} must hold numbers, but its type is {dtype}.")
        #: The name under which each rule's key is collected.
        self.keys = {
            rule: f"cut{position}" if self.is_applied(rule) else self.names[rule.column]
            for position, rule in enumerate(selection.keys)
        }

    def is_applied(self, rule: Rule) -> bool:
        """Whether the engine turns this rule's column into 1, 0 and -1 for a blank."""
        return rule.is_cut and self.types[rule.column].is_numeric()

    def _number(self, column: str) -> nw.Expr:
        return nw.col(self.names[column]).cast(nw.Float64)

    def _blank(self, column: str) -> nw.Expr:
        number = self._number(column)
        return number.is_null() | number.is_nan() if self.types[column].is_float() else number.is_null()

    def _prepared(self) -> tuple[Any, dict[str, nw.Expr]]:
        """The frame with cut-offs applied and weights multiplied out, and the sums to take of it."""
        selection = self.selection
        added = {}
        for rule in filter(self.is_applied, self.keys):
            meets = rule.meets(self._number(rule.column), single=self.types[rule.column] == nw.Float32)
            added[self.keys[rule]] = nw.when(self._blank(rule.column)).then(-1).otherwise(_flag(meets))
        count = self._number(selection.count) if selection.count else None
        if selection.count and count is not None:
            added.update(
                people=count, bad_count=_flag(self._invalid(selection.count) | (count != count.round()))
            )
        if selection.weight:
            weight = self._number(selection.weight)
            total = weight if count is None else weight * count
            added.update(
                weight=total, square=total * weight, bad_weight=_flag(self._invalid(selection.weight))
            )
        sums = {name: nw.col(name).sum() for name in added if not name.startswith("cut")}
        return self.frame.with_columns(**added) if added else self.frame, {"rows": nw.len(), **sums}

    def _invalid(self, column: str) -> nw.Expr:
        return self._blank(column) | ~self._number(column).is_between(0, _LARGEST)

    def _score(self) -> nw.Expr:
        """The score, turned so that higher is better."""
        assert self.selection.score is not None
        number = self._number(self.selection.score.column)
        return number if self.selection.score.high else number * -1.0

    def refuse_early(self) -> None:
        """Look at the first rows for an id among the groups, or an outcome without a rule.

        Counting a huge table by such a column would take minutes, only to be refused.
        """
        selection = self.selection
        plain = [rule for rule in selection.keys if not rule.operator]
        if plain:
            first = self.frame.select(*{self.keys[rule] for rule in plain}).head(100_000).lazy().collect()
        for rule in plain:
            values = first[self.keys[rule]].unique()
            if rule in (selection.decision, selection.label):
                rule.split(values.to_list())
            require_few_groups(len(values) // MOST_SPELLINGS, [rule.column])

    def counts(self) -> pd.DataFrame:
        """One row per combination of keys, with the range of the score if there is one."""
        frame, sums = self._prepared()
        if self.selection.score:
            frame = frame.with_columns(
                score=nw.when(~self._blank(self.selection.score.column)).then(self._score())
            )
            sums.update(low=nw.col("score").min(), high=nw.col("score").max())
        return _collect(frame, list(self.keys.values()), sums)

    def score_counts(self, ranges: list[tuple[float, float]], steps: int, within: Any = None) -> pd.DataFrame:
        """The counts again, split by score.

        Each of ``ranges`` is cut into ``steps`` bins; with none, every score is its own bin. ``within``
        keeps only the scores between two values.
        """
        assert self.selection.score is not None
        frame, sums = self._prepared()
        frame = frame.filter(~self._blank(self.selection.score.column)).with_columns(score=self._score())
        score = nw.col("score")
        if self.selection.count:
            frame = frame.filter(nw.col("people") > 0)
        if within:
            frame = frame.filter(score.is_between(*within))
        bins = [((score.clip(low, high) - low) * (steps / (high - low))).floor() for low, high in ranges]
        weight = next((nw.col(name) for name in ("weight", "people") if name in sums), None)
        first = score if weight is None else score * weight
        frame = frame.with_columns(
            bin=sum(bins[1:], bins[0]) if bins else score, first=first, second=first * score
        )
        sums.update(
            low=score.min(), high=score.max(), first=nw.col("first").sum(), second=nw.col("second").sum()
        )
        return _collect(frame, [*self.keys.values(), "bin"], sums)


def _flag(condition: nw.Expr) -> nw.Expr:
    return nw.when(condition).then(1).otherwise(0)


def _collect(frame: Any, keys: list[str], sums: dict[str, nw.Expr]) -> pd.DataFrame:
    grouped = frame.group_by(list(dict.fromkeys(keys))).agg(**sums)
    if not nw.dependencies.is_dask_dataframe(grouped.to_native()):  # Dask's head() would count twice
        grouped = grouped.head(MAX_CELLS + 1)
    if isinstance(grouped, nw.LazyFrame):
        grouped = grouped.collect()
    if len(grouped) > MAX_CELLS:
        raise InputError(
            f"The named columns make more than {MAX_CELLS:,} combinations, which is the limit. Is one of "
            "them an id or a measurement? Cut a number in two with a rule such as 'age>25'."
        )
    return grouped.to_pandas()
