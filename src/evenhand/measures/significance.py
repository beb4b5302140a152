"""Tests of the gap between two selection rates."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from evenhand.measures.intervals import Share, divide


class Fisher(NamedTuple):
    lower: float  #: the chance that the first group gets this few or fewer
    two_sided: float


def fisher(first: Share, second: Share) -> Fisher:
    """Fisher's exact test of two single rates. With weights, it uses the effective counts."""
    size, other = round(float(first.size)), round(float(second.size))
    hits = min(round(float(first.effective_hits)), size)
    drawn = hits + min(round(float(second.effective_hits)), other)
    law = _Hypergeometric(size, other, drawn)
    if hits <= law.mode:
        return law.test(hits)
    mirrored = _Hypergeometric(other, size, drawn).test(drawn - hits)
    return Fisher(min(1.0, 1 - mirrored.lower + math.exp(law.log_chance(hits))), mirrored.two_sided)


class _Hypergeometric:
    """How many of ``drawn`` places go to a group of ``size`` when ``other`` people also compete.

    Only the terms that matter are summed, so a test on a hundred million rows takes a millisecond.
    """

    def __init__(self, size: int, other: int, drawn: int) -> None:
        self.size = size
        self.other = other
        self.drawn = drawn
        self.mode = (size + 1) * (drawn + 1) // (size + other + 2)
        margins = (size, other, drawn, size + other - drawn)
        self.scale = math.fsum(math.lgamma(n + 1) for n in margins) - math.lgamma(size + other + 1)
        self.reach = int(5 * math.sqrt(min(margins))) + 30  # over ten standard deviations

    def log_chance(self, hits: int) -> float:
        cells = (hits, self.size - hits, self.drawn - hits, self.other - self.drawn + hits)
        return self.scale - math.fsum(math.lgamma(n + 1) for n in cells)

    def at_most(self, hits: int) -> float:
        k = np.arange(hits, max(0, self.drawn - self.other, hits - self.reach), -1, dtype=float)
        steps = k * (self.other - self.drawn + k) / ((self.size - k + 1) * (self.drawn - k + 1))
        return min(1.0, math.exp(self.log_chance(hits)) * (1 + float(np.cumprod(steps).sum())))

    def test(self, hits: int) -> Fisher:
        """Both p-values of an outcome at or below the mode."""
        lower = self.at_most(hits)
        level = self.log_chance(hits) + 1e-9
        if self.log_chance(self.mode) <= level:
            return Fisher(lower, 1.0)
        above = range(self.mode, min(self.size, self.drawn) + 1)
        start = bisect_left(above, True, key=lambda k: self.log_chance(k) <= level)
        if start == len(above):
            return Fisher(lower, lower)
        upper = _Hypergeometric(self.other, self.size, self.drawn).at_most(self.drawn - above[start])
        return Fisher(lower, min(1.0, lower + upper))


def pooled_z(first: Share, second: Share) -> np.ndarray:
    """The gap in standard errors under a common rate: the courts' "two standard deviations"."""
    pooled = divide(first.effective_hits + second.effective_hits, first.size + second.size)
    variance = pooled * (1 - pooled) * (divide(1, first.size) + divide(1, second.size))
    return divide(first.value - second.value, np.sqrt(np.maximum(variance, 0)))


def two_sided(z: np.ndarray) -> np.ndarray:
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z.tolist()])
