"""A fairness goal: which rates, what target, within which strata. One vocabulary serves every caller."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.errors import InputError, listing, require_choice, require_share
from evenhand.measures.counts import Counts
from evenhand.measures.grouping import Grouping
from evenhand.measures.rates import FN, RATES, TN, Tally
from evenhand.measures.verdicts import FAILS, Standing, together
from evenhand.options import option
from evenhand.rules import sensitive_rules

#: Each goal, and the rates that it evens out.
GOALS = {
    "selection": ("selection_rate",),
    "equal_opportunity": ("tpr",),
    "predictive_equality": ("fpr",),
    "equalized_odds": ("tpr", "fpr"),
    "predictive_parity": ("ppv",),
    **{rate: (rate,) for rate in ("fnr", "tnr", "fdr", "npv", "for", "accuracy")},
}
_BY_RATE = {rates[0]: name for name, rates in GOALS.items() if len(rates) == 1}
_OF_SELECTION = (
    "parity",
    "statistical_parity",
    "demographic_parity",
    "conditional",
    "worst_ratio",
    "impact_ratio",
)
#: Every name of a goal.
NAMES = {
    **{name: name for name in GOALS},
    **_BY_RATE,
    **{f"{rate}_ratio": name for rate, name in _BY_RATE.items()},
    **dict.fromkeys(_OF_SELECTION, "selection"),
}
LIKELY = 0.75  #: the chance from which a goal is expected to hold on new rows


def spelling(name: Any) -> str:
    """The name of a setting, in which letter case does not count and ``-`` is ``_``."""
    return str(name).lower().replace("-", "_")


@dataclass(frozen=True)
class Goal:
    """The rates that must be alike in all groups, and how alike.

    Parameters
    ----------
    name : str, default="selection"
        "selection" (or "parity"), "equal_opportunity", "predictive_equality", "equalized_odds",
        "predictive_parity", or a rate such as "tpr". "conditional" is selection within strata.
    target : float, default=0.8
        The least ratio between the rates of two sizeable groups.
    strata : str or sequence of str, default=()
        The goal must hold within each combination of these columns' values.

    Examples
    --------
    >>> from evenhand import Goal
    >>> Goal("equalized-odds").rates
    ('tpr', 'fpr')
    >>> Goal("tpr") == Goal("equal_opportunity")
    True
    """

    name: str = "selection"
    target: float = 0.8
    strata: Any = ()

    def __post_init__(self) -> None:
        name = spelling(self.name)
        require_choice("goal", name, NAMES)
        require_share("target", self.target, allow_one=True)
        strata = (self.strata,) if isinstance(self.strata, str | int) else tuple(self.strata or ())
        if name == "conditional" and not strata:
            raise InputError(f"Conditional parity needs strata, such as {option('strata', 'department')}.")
        vars(self).update(name=NAMES[name], target=float(self.target), strata=strata)

    @property
    def rates(self) -> tuple[str, ...]:
        """The rates that it evens out, by their names in an audit."""
        return GOALS[self.name]

    def judge(self, counts: Counts) -> Judgement:
        """Judge counts by the rules of an audit: each attribute, and their intersection.

        Parameters
        ----------
        counts : Counts
            The decisions, as in ``AuditResult.counts``. They must have the goal's strata.

        Returns
        -------
        Judgement
            Its ``verdict``, ``worst_ratio`` and ``chance``.
        """
        if counts.favourable.label is None and self.name != "selection":
            raise InputError(f"The goal {self.name!r} needs counts with {option('label')}.")
        tables = Grouping.tables(counts)
        if not self.strata:
            return Judgement.of(self, [[table.tally()] for table in tables], counts.people.sum())
        columns = [each.column for each in counts.keys]
        strata = Grouping.of(
            counts, [columns.index(rule.column) for rule in sensitive_rules(self.strata, columns)]
        )
        tallies = [table.within(strata) for table in tables]
        return Judgement.of(
            self, [[tally[i :: len(strata)] for i in range(len(strata))] for tally in tallies]
        )


@dataclass(frozen=True)
class Judgement:
    """How counts stand against a goal. Every meaning of "meets the goal" is defined here."""

    goal: Goal
    #: For each table, how its groups stand on each rate in each stratum. The last is the intersection.
    tables: Sequence[Sequence[Standing]]

    @classmethod
    def of(cls, goal: Goal, tables: Sequence[Sequence[Tally]], everyone: float | None = None) -> Judgement:
        """From each table's tally in each stratum. ``everyone`` also counts the people in no group."""

        def standing(tally: Tally, rate: str) -> Standing:
            return Standing.of(tally.share(rate), everyone if rate == "selection_rate" else None)

        return cls(
            goal, [[standing(tally, rate) for tally in table for rate in goal.rates] for table in tables]
        )

    @cached_property
    def comparisons(self) -> int:
        return sum(standing.comparisons for table in self.tables for standing in table)

    @cached_property
    def verdicts(self) -> list[list[list[str]]]:
        """The verdict on each group of each standing."""
        return [
            [each.verdicts(self.goal.target, self.comparisons) for each in table] for table in self.tables
        ]

    @property
    def verdict(self) -> str:
        return together(
            standing.verdict(verdicts)
            for table, found in zip(self.tables, self.verdicts, strict=True)
            for standing, verdicts in zip(table, found, strict=True)
            if standing.comparable
        )

    @property
    def _compared(self) -> list[Standing]:
        return [standing for standing in self.tables[-1] if standing.comparable]

    @property
    def worst_ratio(self) -> float:
        """The lowest ratio among the sizeable groups of the intersection; NaN if it is undefined."""
        return float(np.min([standing.worst_ratio for standing in self._compared] or np.nan))

    @cached_property
    def chance(self) -> float:
        """The chance, given sampling noise, that the goal holds for the people whom the counts stand for."""
        if np.isnan(self.worst_ratio):
            return 0.0
        return float(np.prod([standing.chance(self.goal.target) for standing in self._compared]))

    @property
    def met(self) -> bool:
        """Whether the goal holds on these very counts."""
        return bool(self.worst_ratio >= self.goal.target - 1e-12 and self.verdict != FAILS)

    @property
    def likely(self) -> bool:
        """Whether it can be expected to hold on new ones."""
        return self.chance >= LIKELY


def pursued(goal: Goal, method: str, *names: str) -> Goal:
    """The goal, if it is one of the ``names`` that a method can pursue."""
    if goal.name not in names:
        raise InputError(f"The method {method!r} cannot pursue {goal.name!r}, only {listing(names, 12)}.")
    return goal


def linear_limits(
    goal: Goal, sizes: np.ndarray, groups_for: Callable[[str], np.ndarray], ratio: float
) -> np.ndarray:
    """A matrix whose product with each cell's approvals is at most 0 if every rate is within ``ratio`` of everyone's.

    A cell is ``2 * subgroup + label``, and ``sizes`` counts its rows. ``groups_for(rate)`` gives the
    subgroups to hold. The first row is zeros, so that the matrix is never empty.
    """
    limits = [np.zeros(len(sizes))]
    for rate in goal.rates:
        among = np.tile(np.isin((TN, FN), RATES[rate].among), len(sizes) // 2)
        everyone = among / (among @ sizes)
        for group in groups_for(rate):
            inside = among * (np.arange(len(sizes)) // 2 == group)
            own = inside / (inside @ sizes)
            limits += [ratio * own - everyone, ratio * everyone - own]
    return np.array(limits)
