"""Intervals for a rate, and for the gap and the ratio between two rates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np


def critical(tail: float) -> float:
    """The normal deviate that leaves ``tail`` above it."""
    return -NormalDist().inv_cdf(tail)


Z95 = critical(0.025)


def divide(top: Any, bottom: Any, otherwise: float = np.nan) -> np.ndarray:
    """Division in which a zero denominator gives NaN, which every output shows as undefined."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise), where=bottom != 0)


class Estimate(NamedTuple):
    """Values with the two ends of their intervals."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def unstacked(self) -> list[Estimate]:
        """One estimate for each entry of the first axis."""
        return [Estimate(*ends) for ends in zip(*self, strict=True)]

    def exact_at(self, mask: np.ndarray) -> Estimate:
        """Without an interval where ``mask`` holds: a group differs from itself by exactly nothing."""
        return Estimate(*(np.where(mask, self.value, end) for end in self))


@dataclass
class Share:
    """One rate for each of several groups."""

    hits: np.ndarray  #: the weight that counts towards the rate
    total: np.ndarray  #: the weight that it is a share of
    size: np.ndarray  #: the effective sample size; without weights, the number of people
    people: np.ndarray

    @classmethod
    def of(cls, hits: Any, people: Any) -> Share:
        """Unweighted rates: ``hits`` of ``people``."""
        hits, people = np.asarray(hits, dtype=float), np.asarray(people, dtype=float)
        return cls(hits, people, people, people)

    def __getitem__(self, index: Any) -> Share:
        return Share(self.hits[index], self.total[index], self.size[index], self.people[index])

    @cached_property
    def value(self) -> np.ndarray:
        return divide(self.hits, self.total)

    @property
    def effective_hits(self) -> np.ndarray:
        return self.hits * divide(self.size, self.total, 0.0)

    def wilson(self, z: Any = Z95) -> Estimate:
        """The rates with Wilson's score interval."""
        rate = self.value
        spread = divide(z * z, self.size)
        centre = (rate + spread / 2) / (1 + spread)
        half = np.sqrt(np.maximum(spread * rate * (1 - rate), 0) + spread**2 / 4) / (1 + spread)
        return Estimate(rate, np.where(rate == 0, 0, centre - half), np.where(rate == 1, 1, centre + half))


def facing(own: Share, best: Share, z: Any) -> tuple[Estimate, Estimate]:
    """Intervals for comparing groups with a reference that was picked for having the highest rate.

    Picking can only make a group look worse, so only the ends that bound its gap from above widen to ``z``.
    """
    return own.wilson()._replace(high=own.wilson(z).high), best.wilson()._replace(low=best.wilson(z).low)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """``first - second``. From Wilson intervals this is Newcombe's (1998) interval."""
    gap = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(gap, gap - below, gap + above)


def ratio(first: Estimate, second: Estimate) -> Estimate:
    """``first / second``, with the interval of Donner and Zou (2012) built from the two given."""
    value = divide(first.value, second.value)
    product = first.value * second.value

    def root(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return product + np.sqrt(np.maximum(product**2 - top * bottom, 0))

    def term(estimate: Estimate, end: np.ndarray) -> np.ndarray:
        return end * (2 * estimate.value - end)

    top_low, top_high = term(first, first.low), term(first, first.high)
    bottom_low, bottom_high = term(second, second.low), term(second, second.high)
    low = np.where(first.value == 0, 0 * value, divide(top_low, root(top_low, bottom_high)))
    return Estimate(value, low, divide(root(top_high, bottom_low), bottom_low))


def around(value: np.ndarray, error: np.ndarray, z: Any = Z95) -> Estimate:
    """A normal interval from a standard error."""
    return Estimate(value, value - z * error, value + z * error)
