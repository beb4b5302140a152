"""One table of an audit: every figure for the groups of one attribute, or of their intersection."""

from typing import Any

import numpy as np

from evenhand.auditing.figures import LocalLaw, WidestGap
from evenhand.errors import InputError, suggestion
from evenhand.groups import group_label
from evenhand.measures.contrasts import contrast, error_balance
from evenhand.measures.grouping import Grouping
from evenhand.measures.intervals import Z95, Share, difference, divide, facing, ratio
from evenhand.measures.rates import KINDS, LABEL_RATES, RATES, Tally
from evenhand.measures.records import records, whole
from evenhand.measures.remedies import remedies
from evenhand.measures.significance import fisher, pooled_z
from evenhand.measures.verdicts import Standing, below, highest
from evenhand.values import key


class GroupTable:
    """The groups of one table. Ratios are shown against the best group that has the ``wanted`` values."""

    def __init__(self, grouping: Grouping, wanted: dict[str, Any]) -> None:
        counts = grouping.counts
        self.grouping = grouping
        self.labelled = counts.favourable.label is not None
        self.weighted = "weight" in counts.sums
        self.by = [attribute.column for attribute in grouping.attributes]
        self.groups = grouping.described()
        if not self.groups:
            raise InputError(
                f"No row has both a decision and a value for {' and '.join(map(repr, self.by))}."
            )
        self.tally = grouping.tally()
        self.everyone = counts.tally()
        self.selection = self.tally.share("selection_rate")
        self.standing = Standing.of(self.selection, counts.people.sum())
        self.reference = self.standing.reference  #: what ratios are shown against; verdicts ignore it
        self.z = self.standing.z
        if wanted.keys() & set(self.by):
            found = self.matching(wanted)
            large = found & self.standing.sizeable
            self.reference = highest(self.selection, large if large.any() else found)
            self.z = Z95 if found.sum() == 1 else self.z

    def matching(self, wanted: dict[str, Any]) -> np.ndarray:
        """The groups that have all the wanted values."""
        found = np.ones(len(self.groups), dtype=bool)
        for attribute, levels in zip(self.grouping.attributes, self.grouping.levels.T, strict=True):
            if attribute.column in wanted:
                value = wanted[attribute.column]
                names = [key(name) for name in attribute.names]
                if key(value) not in names:
                    hint = suggestion(str(value), attribute.names)
                    raise InputError(f"{attribute.column!r} has no group {value!r}. {hint}")
                found &= levels == names.index(key(value))
        if not found.any():
            raise InputError(f"No row with a decision is in the group {group_label(wanted)!r}.")
        return found

    def against(self, groups: Any, references: Any, z: float = Z95) -> dict[str, Any]:
        """The figures that compare each of ``groups`` with its reference, both given by position."""
        own, other = self.selection[groups], self.selection[references]
        found: dict[str, Any] = contrast(
            self.tally[groups], self.tally[references], labelled=self.labelled, z=z
        )
        found = {name: estimate.exact_at(groups == references) for name, estimate in found.items()}
        exact = [None if self.weighted else fisher(own[i], other[i]).two_sided for i in range(len(groups))]
        shortfall = (other.value - own.value) * own.people
        return {**found, "z": pooled_z(own, other), "p_fisher": exact, "shortfall": shortfall}

    def columns(self, target: float, verdicts: list[str]) -> dict[str, Any]:
        """Each figure that needs neither strata nor a score, for every group."""
        positions = np.arange(len(self.groups))
        compared = self.against(positions, np.full_like(positions, self.reference), self.z)
        under = below(self.selection, self.reference, 0.8).tolist()
        return {
            "group": self.groups,
            **own_figures(self.tally, self.labelled, self.weighted),
            "share": self.selection.people / self.everyone.people.sum(),
            "sizeable": self.standing.sizeable,
            "verdict": verdicts,
            "below_four_fifths": np.where(np.isnan(compared["impact_ratio"].value), None, under),
            **compared,
            "remedies": self._remedies(target),
            "undefined": self._undefined(),
        }

    def widest_gaps(self) -> dict[str, WidestGap | None]:
        """The widest gap in each rate, among the groups that are sizeable for that rate."""
        standings = {"selection_rate": self.standing}
        if self.labelled:
            standings |= {name: Standing.of(self.tally.share(name)) for name in LABEL_RATES}
        lowest, best, z = (
            np.array([getattr(s, what) for s in standings.values()]) for what in ("lowest", "reference", "z")
        )
        rates = np.arange(len(standings))
        low, high = facing(self.tally.shares[rates, lowest], self.tally.shares[rates, best], z)
        pairs = {"lowest": [self.groups[i] for i in lowest], "highest": [self.groups[i] for i in best]}
        found = records({**pairs, "gap": difference(low, high), "ratio": ratio(low, high)})
        return {
            name: WidestGap(**gap) if standing.comparable else None
            for (name, standing), gap in zip(standings.items(), found, strict=True)
        }

    def _remedies(self, target: float) -> list[dict[str, Any] | None]:
        """Always towards the best sizeable group. Weighted rows have no count of decisions to change."""
        best = self.standing.reference
        people = self.tally.people
        lacking = below(self.selection, best, target) & (not self.weighted)
        return [
            remedies(row, people[best], self.everyone.people[0], target) if short else None
            for row, short in zip(people, lacking, strict=True)
        ]

    def _undefined(self) -> list[dict[str, str]]:
        """For each group, why any of its rates, gaps or ratios has no value."""
        reasons: list[dict[str, str]] = [{} for _ in self.groups]
        for name in RATES if self.labelled else ["selection_rate"]:
            rates = self.tally.rate(name)
            lacks = RATES[name].empty
            gap, quotient = (
                ("parity_difference", "impact_ratio")
                if name == "selection_rate"
                else (f"{name}_gap", f"{name}_ratio")
            )
            if np.isnan(rates[self.reference]):
                for reason in reasons:
                    reason.update(dict.fromkeys([gap, quotient], f"the reference group has no {lacks}"))
            elif rates[self.reference] == 0:
                for reason in reasons:
                    reason[quotient] = "the reference group's rate is 0"
            for position in np.flatnonzero(np.isnan(rates)):
                reasons[position].update(dict.fromkeys([name, gap, quotient], f"the group has no {lacks}"))
        if self.labelled:
            none = self.tally.weight[:, KINDS.index("fp")] == 0
            for position in np.flatnonzero(none | none[self.reference]):
                who = "the group" if none[position] else "the reference group"
                reasons[position]["treatment_equality_difference"] = f"{who} has no false positives"
        return reasons

    def local_law(self, share: Share, scoring: Share | None = None) -> LocalLaw:
        """Rates laid out for New York City's Local Law 144: against the best category of 2% or more."""
        small = 50 * share.people < self.everyone.people.sum()
        best = highest(share, ~small if (~small).any() else small)
        columns = {
            "group": self.groups,
            "n": whole(share.people),
            "rate": share.value,
            "impact_ratio": divide(share.value, share.value[best]),
            "under_two_percent": small,
        }
        by_score = self.local_law(scoring) if scoring else None
        return LocalLaw(reference=self.groups[best], categories=records(columns), scoring=by_score)


def own_figures(tally: Tally, labelled: bool, weighted: bool) -> dict[str, Any]:
    """The counts and rates that each group has by itself. Counts are people; rates use the weights."""
    selection = tally.share("selection_rate")
    found: dict[str, Any] = {
        "n": whole(selection.people),
        "selected": whole(tally.people[:, RATES["selection_rate"].hits].sum(axis=1)),
        "selection_rate": selection.wilson(),
    }
    if weighted:
        found.update(weight=selection.total, effective_n=selection.size)
    if labelled:
        found.update({name: whole(tally.people[:, KINDS.index(name)]) for name in ("tp", "fp", "fn", "tn")})
        found.update(zip(LABEL_RATES, tally.shares[1:].wilson().unstacked(), strict=True))
        found["fn_per_fp"] = error_balance(tally)
    return found
