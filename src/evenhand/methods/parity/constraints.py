"""What parity asks for, as linear limits on the rates of cells. Nothing here knows how they are met."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from evenhand.errors import InputError
from evenhand.groups import Subgroups, group_label
from evenhand.measures.goal import Goal
from evenhand.measures.intervals import Share
from evenhand.measures.rates import RATES, kinds
from evenhand.measures.verdicts import FEWEST_PEOPLE, Standing, chance_of_parity, highest, sizeable
from evenhand.predictor.rows import Rows

MAX_CELLS = 400
_MOST_LIFTED = 16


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


def conditions(goal: Goal, rows: Rows, strata: tuple[Subgroups, np.ndarray] | None) -> list[Condition]:
    if strata is None:
        kind = kinds(np.zeros(len(rows)), rows.y)
        return [Condition(rate, None, np.isin(kind, RATES[rate].among)) for rate in goal.rates]
    layers, codes = strata
    return [Condition("selection_rate", layers.describe(i), codes == i) for i in np.flatnonzero(layers.known)]


class Block(NamedTuple):
    """The cells of one condition."""

    condition: Condition
    groups: np.ndarray  #: each cell's subgroup; the sizeable ones come first
    cells: np.ndarray
    firm: int  #: how many are sizeable


class Cells:
    """Subgroups within conditions. Every pair of sizeable ones is held to the target.

    A small one with 30 rows cannot be, because noise would set the price that everyone pays. It is only
    lifted towards the subgroup with the best labels, as far as that is cheap.
    """

    def __init__(self, rows: Rows, subgroups: Subgroups, found: list[Condition]) -> None:
        self.blocks: list[Block] = []
        self.too_small: list[str] = []
        self.of_row, self.count, lifts = np.full(len(rows), -1), 0, []
        for condition in found:
            labels = condition.share(rows, np.arange(len(rows)), rows.y, len(subgroups))
            people = labels.people * subgroups.known
            large = sizeable(Share.of(people, people), condition.inside.sum()) & (people >= FEWEST_PEOPLE)
            large &= large.sum() > 1
            left = np.flatnonzero(((people > 0) if condition.stratum else subgroups.known) & ~large)
            self.too_small += [
                group_label({**subgroups.describe(g), **(condition.stratum or {})}) for g in left
            ]
            if large.any():
                small = [
                    g for g in left[np.argsort(-people[left], kind="stable")] if people[g] >= FEWEST_PEOPLE
                ]
                cell = self._add(rows, condition, np.flatnonzero(large), small[: _MOST_LIFTED // len(found)])
                lifts += [(low, cell[highest(labels, large)]) for low in self.blocks[-1].cells[large.sum() :]]
        self.firm = [block.cells[: block.firm] for block in self.blocks]
        if sum(map(len, self.firm)) > MAX_CELLS:
            raise InputError(f"Parity can constrain at most {MAX_CELLS} subgroups, counted in each stratum.")
        pairs = [pair for cells in self.firm for pair in permutations(cells, 2)]
        self.low, self.high = np.array(pairs + lifts, dtype=np.intp).reshape(-1, 2).T
        self.is_lift = np.arange(len(self.low)) >= len(pairs)

    def _add(self, rows: Rows, condition: Condition, large: np.ndarray, small: list[int]) -> np.ndarray:
        """Add a block, and return each subgroup's cell in it."""
        groups = np.array([*large, *small])
        cell = np.full(rows.groups.max() + 1, -1)
        cell[groups] = self.count + np.arange(len(groups))
        self.blocks.append(Block(condition, groups, cell[groups], len(large)))
        self.of_row[condition.inside] = cell[rows.groups[condition.inside]]
        self.count += len(groups)
        return cell

    def sizes(self, index: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row[index] + 1, minlength=self.count + 1)[1:]

    def worst_ratio(self, rates: np.ndarray) -> float:
        ratios = [rates[cells].min() / rates[cells].max() for cells in self.firm if rates[cells].max() > 1e-6]
        return float(min(ratios, default=np.nan))

    def chance(self, rates: np.ndarray, errors: np.ndarray, target: float) -> float:
        """The chance that the target holds in the population, in every condition."""
        return float(np.prod([chance_of_parity(rates[cells], errors[cells], target) for cells in self.firm]))

    def standings(self, rows: Rows, index: np.ndarray, decisions: np.ndarray, size: int) -> list[Standing]:
        """How the sizeable subgroups stand in each condition, as an audit would measure it."""
        return [
            Standing.of(b.condition.share(rows, index, decisions, size)[b.groups[: b.firm]])
            for b in self.blocks
        ]
