"""What parity asks for, as linear limits on the rates of cells. Nothing here knows how they are met."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from evenhand.errors import InputError
from evenhand.groups import Subgroups, group_label
from evenhand.measures.intervals import Share
from evenhand.measures.rates import RATES, kinds
from evenhand.measures.verdicts import FEWEST_PEOPLE, Standing, chance_of_parity, sizeable
from evenhand.methods.rows import Rows

#: The audit's rates that each constraint evens out.
CONSTRAINTS = {
    "selection": ["selection_rate"],
    "equal_opportunity": ["tpr"],
    "equalized_odds": ["tpr", "fpr"],
    "conditional": ["selection_rate"],
}
MAX_CELLS = 400


@dataclass
class Condition:
    """People among whom subgroups are compared: all, those with one label, or those of one stratum."""

    rate: str
    stratum: dict[str, Any] | None
    inside: np.ndarray  #: for each row, whether it is one of them

    def likelihood(self, index: np.ndarray, favourable: np.ndarray) -> np.ndarray:
        """The chance that some rows are inside, as far as their features tell."""
        return {"tpr": favourable, "fpr": 1 - favourable}.get(self.rate, self.inside[index])

    def share(self, rows: Rows, index: np.ndarray, decisions: np.ndarray, size: int) -> Share:
        """Each subgroup's rate for the decisions on ``rows.take(index)``."""
        inside = self.inside[index]
        return Share.of(
            *(np.bincount(rows.groups[index][inside], w, size) for w in (decisions[inside], None))
        )


def conditions(constraint: str, rows: Rows, strata: tuple[Subgroups, np.ndarray] | None) -> list[Condition]:
    if strata is None:
        kind = kinds(np.zeros(len(rows)), rows.y)
        return [Condition(rate, None, np.isin(kind, RATES[rate].among)) for rate in CONSTRAINTS[constraint]]
    layers, codes = strata
    return [Condition("selection_rate", layers.describe(i), codes == i) for i in np.flatnonzero(layers.known)]


class Cells:
    """The subgroups, within each condition, that are large enough to constrain."""

    def __init__(self, rows: Rows, subgroups: Subgroups, found: list[Condition]) -> None:
        self.conditions: list[Condition] = []
        self.members: list[np.ndarray] = []  #: the constrained subgroups of each condition
        self.too_small: list[str] = []
        self.of_row = np.full(len(rows), -1)  #: each row's cell, or -1
        start = 0
        for condition in found:
            people = np.bincount(rows.groups[condition.inside], minlength=len(subgroups)) * subgroups.known
            large = sizeable(Share.of(people, people), condition.inside.sum()) & (people >= FEWEST_PEOPLE)
            large &= large.sum() > 1
            left = (people > 0) & ~large if condition.stratum else subgroups.known & ~large
            self.too_small += [
                group_label({**subgroups.describe(g), **(condition.stratum or {})})
                for g in np.flatnonzero(left)
            ]
            if large.any():
                self.conditions.append(condition)
                self.members.append(np.flatnonzero(large))
                chosen = condition.inside & large[rows.groups]
                self.of_row[chosen] = start + (large.cumsum() - 1)[rows.groups[chosen]]
                start += int(large.sum())
        if start > MAX_CELLS:
            raise InputError(
                f"Parity can constrain at most {MAX_CELLS} subgroups, counted in each stratum; here are {start:,}."
            )
        self.count = start
        self.blocks = (
            np.split(np.arange(start), np.cumsum([len(m) for m in self.members])[:-1]) if start else []
        )
        pairs = [pair for block in self.blocks for pair in permutations(block, 2)]
        self.low, self.high = np.array(pairs, dtype=np.intp).reshape(-1, 2).T

    def sizes(self, index: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row[index] + 1, minlength=self.count + 1)[1:]

    def worst_ratio(self, rates: np.ndarray) -> float:
        ratios = [
            rates[block].min() / rates[block].max() for block in self.blocks if rates[block].max() > 1e-6
        ]
        return float(min(ratios, default=np.nan))

    def chance(self, rates: np.ndarray, errors: np.ndarray, target: float) -> float:
        """The chance that the target holds in the population, in every condition."""
        return float(
            np.prod([chance_of_parity(rates[block], errors[block], target) for block in self.blocks])
        )

    def standings(self, rows: Rows, index: np.ndarray, decisions: np.ndarray, size: int) -> list[Standing]:
        """How the constrained subgroups stand in each condition, as an audit would measure it."""
        shares = (
            c.share(rows, index, decisions, size)[m]
            for c, m in zip(self.conditions, self.members, strict=True)
        )
        return [Standing.of(share) for share in shares]
