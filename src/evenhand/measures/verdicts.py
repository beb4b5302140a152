"""Which groups may set a headline, which is the reference, and the three-state verdict."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from evenhand.measures.intervals import Estimate, Share, critical, divide, facing, ratio
from evenhand.measures.significance import fisher

PASSES, FAILS, INCONCLUSIVE = "passes", "fails", "inconclusive"
ALPHA = 0.05
FEWEST_PEOPLE = 30


def sizeable(share: Share, everyone: float | None = None) -> np.ndarray:
    """The groups large enough to set a headline: 30 people, and 2% of ``everyone`` or 500.

    If fewer than two are, those with 30 people; failing that, the two largest.
    """
    people = np.where(share.total > 0, share.people, 0)
    everyone = share.people.sum() if everyone is None else everyone
    enough = people >= FEWEST_PEOPLE
    for chosen in (enough & ((50 * people >= everyone) | (people >= 500)), enough):
        if chosen.sum() >= 2:
            return chosen
    largest = np.lexsort((-np.nan_to_num(share.value), -people))[:2]
    return np.isin(np.arange(len(people)), largest) & (people > 0)


def highest(share: Share, among: np.ndarray) -> int:
    """The group with the highest rate; of several, the largest."""
    return int(np.lexsort((-share.people, -np.where(among, np.fmax(share.value, 0), -1)))[0])


def below(share: Share, reference: int, target: float) -> np.ndarray:
    """Whether each ratio is under the target, in exact arithmetic: 2/3 against 5/6 is not under 0.8."""
    ratios = divide(share.value, share.value[reference])
    under = ratios < target
    for group in np.flatnonzero(np.abs(ratios - target) < 1e-12):
        counts = [part[index] for index in (group, reference) for part in (share.hits, share.total)]
        a, n, b, m = map(Fraction, counts)
        under[group] = all(c.is_integer() for c in counts) and a * m < Fraction(str(target)) * b * n
    return under


@dataclass
class Standing:
    """How several groups stand on one rate against the best sizeable one."""

    share: Share
    sizeable: np.ndarray
    reference: int

    @classmethod
    def of(cls, share: Share, everyone: float | None = None) -> Standing:
        large = sizeable(share, everyone)
        return cls(share, large, highest(share, large))

    @property
    def comparable(self) -> bool:
        return bool(self.sizeable.sum() >= 2)

    @property
    def lowest(self) -> int:
        rates = np.where(self.sizeable, self.share.value, np.inf)
        rates[self.reference] = np.inf
        return int(np.lexsort((-self.share.people, rates))[0])

    @property
    def worst_ratio(self) -> float:
        """The lowest sizeable rate over the highest; NaN if there is nothing to compare."""
        rates = self.share.value
        return float(divide(rates[self.lowest], rates[self.reference])) if self.comparable else np.nan

    @property
    def eligible(self) -> np.ndarray:
        """The groups that could have been the reference: the sizeable ones, and any that tie with them in size."""
        return self.share.people >= self.share.people[self.sizeable].min(initial=np.inf)

    @property
    def comparisons(self) -> int:
        """How many ordered pairs could have been tested, as any eligible group could be best."""
        return int(self.eligible.sum()) * (len(self.sizeable) - 1)

    @property
    def z(self) -> float:
        """The width of 95% intervals against a reference that was picked from several near the top."""
        rates = self.share.wilson()
        rivals = (self.eligible & (rates.high >= rates.low[self.reference])).sum() - 1
        return critical(0.025 / max(1, int(rivals * (rivals + 1)) // 2))

    def ratios(self, z: float | None = None) -> Estimate:
        return ratio(*facing(self.share, self.share[self.reference], z or self.z))

    def verdicts(self, target: float, comparisons: int | None = None) -> list[str]:
        """Each group's verdict. ``comparisons`` counts those of the whole audit, for Bonferroni's bound."""
        if not self.comparable:
            return [INCONCLUSIVE] * len(self.sizeable)
        passing = self.ratios().low >= target
        passing[self.reference] = True
        found = [PASSES if ok else INCONCLUSIVE for ok in passing & (self.share.people > 1)]
        level = ALPHA / (comparisons or self.comparisons)
        for group in np.flatnonzero(below(self.share, self.reference, target)):
            if fisher(self.share[group], self.share[self.reference]).lower <= level:
                found[group] = FAILS
        return found

    def verdict(self, verdicts: list[str]) -> str:
        """The verdict on all the groups: a small one can fail them, but cannot withhold a pass."""
        pairs = zip(verdicts, self.sizeable, strict=True)
        return together(verdict for verdict, large in pairs if large or verdict == FAILS)

    def chance(self, target: float) -> float:
        """The chance, given sampling noise, that the true worst ratio reaches the target."""
        share = self.share[self.sizeable]
        return chance_of_parity(share.value, standard_error(share.value, share.size), target)


def together(verdicts: Iterable[str]) -> str:
    found = set(verdicts)
    return FAILS if FAILS in found else PASSES if found == {PASSES} else INCONCLUSIVE


def standard_error(rates: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The binomial standard error, kept above zero at rates of 0 and 1."""
    pulled = (rates * sizes + 1) / (sizes + 2)
    return np.sqrt(pulled * (1 - pulled) / sizes)


def chance_of_parity(rates: np.ndarray, errors: np.ndarray, target: float) -> float:
    """How often rates drawn around the measured ones all lie within ``target`` of the highest."""
    draws = rates + errors * np.random.default_rng(0).standard_normal((2000, len(rates)))
    return float(np.mean(draws.min(axis=1) >= target * draws.max(axis=1)))
