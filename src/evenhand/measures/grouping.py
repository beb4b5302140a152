"""The groups of one table: the combinations of some keys' values that occur in counts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evenhand.errors import InputError
from evenhand.groups import Attribute, combine, require_few_groups
from evenhand.measures.rates import Tally
from evenhand.results import FrozenDict, Group

if TYPE_CHECKING:
    from evenhand.measures.counts import Counts

MAX_STRATUM_CELLS = 200_000


@dataclass(frozen=True)
class Grouping:
    counts: Counts
    positions: list[int]  #: of its keys, among those of the counts
    levels: np.ndarray  #: one row per group, in sorted order, holding its code for each key
    codes: np.ndarray  #: each cell's group, or -1

    @classmethod
    def of(cls, counts: Counts, positions: list[int]) -> Grouping:
        columns = counts.codes[positions]
        known = (columns >= 0).all(axis=0) & (counts.people > 0)
        codes = np.full(len(known), -1)
        codes[known], first = combine(list(columns[:, known]))
        require_few_groups(len(first), [counts.keys[position].column for position in positions])
        return cls(counts, positions, columns[:, known][:, first].T, codes)

    @classmethod
    def tables(cls, counts: Counts) -> list[Grouping]:
        """One for each sensitive attribute, then their intersection if there are several."""
        positions = list(range(counts.sensitive))
        choices = [[position] for position in positions]
        if len(positions) > 1:
            choices.append(positions)
        return [cls.of(counts, chosen) for chosen in choices]

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def attributes(self) -> list[Attribute]:
        return [self.counts.keys[position] for position in self.positions]

    def tally(self) -> Tally:
        return self.counts.tally(self.codes, len(self))

    def within(self, strata: Grouping) -> Tally:
        """The tally of each group in each stratum, at ``group * len(strata) + stratum``."""
        size = len(self) * len(strata)
        if size > MAX_STRATUM_CELLS:
            raise InputError(
                f"{len(self):,} groups in {len(strata):,} strata is over the limit of {MAX_STRATUM_CELLS:,} cells."
            )
        blank = (self.codes < 0) | (strata.codes < 0)
        return self.counts.tally(np.where(blank, -1, self.codes * len(strata) + strata.codes), size)

    def locate(self, other: Counts) -> np.ndarray:
        """The group of each cell of other counts with the same keys, or -1."""
        joint, first = combine(list(np.hstack([self.levels.T, other.codes[self.positions]])))
        position = np.full(len(first), -1)
        position[joint[: len(self)]] = np.arange(len(self))
        return position[joint[len(self) :]]

    def described(self) -> list[Group]:
        attributes = self.attributes
        return [
            FrozenDict({each.column: each.names[code] for each, code in zip(attributes, row, strict=True)})
            for row in self.levels.tolist()
        ]
