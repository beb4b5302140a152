"""LIME (Ribeiro, Singh and Guestrin 2016) on a table's own columns, with one design for every row."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from evenhand.errors import InputError
from evenhand.predictor.encoding import Feature
from evenhand.progress import track

Score = Callable[[np.ndarray], np.ndarray]
Spread = tuple[tuple[float, ...], tuple[float, ...]]  #: a column's typical values, and their shares

SAMPLES = 1_000
_CELLS = 20_000_000  #: the most values that the perturbed rows of one batch may hold
_KERNEL = 0.75  #: the kernel's width over the root of the number of columns, as in the lime package


@dataclass
class Lime:
    """Which values each sample keeps, what replaces the others, and the regression on those choices.

    None of this depends on the row. So the regression is solved once, and a row gets the same reasons
    in any batch.
    """

    kept: np.ndarray
    drawn: np.ndarray
    offered: list[tuple[np.ndarray, np.ndarray]]  #: each column's different drawn values, and each sample's
    operator: np.ndarray  #: turns the samples' scores into the coefficients, and last the intercept

    @classmethod
    def plan(cls, features: list[Feature], samples: int | None = None, seed: int = 0) -> Lime:
        return cls._plan(tuple(map(_spread, features)), samples, seed)

    @classmethod
    @lru_cache(maxsize=4)
    def _plan(cls, spreads: tuple[Spread, ...], samples: int | None, seed: int) -> Lime:
        size = len(spreads)
        rng = np.random.default_rng(seed)
        samples = max(SAMPLES, 10 * size) if samples is None else samples
        if samples < 4 * (size + 1):
            raise InputError(f"LIME needs at least {4 * (size + 1)} samples for {size} columns.")
        half = rng.random(((samples + 1) // 2, size)) < 0.5
        kept = np.vstack([half, ~half])[:samples]
        drawn = np.zeros(kept.shape)
        for position, spread in enumerate(spreads):
            replaced = ~kept[:, position]
            drawn[replaced, position] = rng.permutation(_typical(spread, replaced.sum()))
        bins = min(8, samples // (8 * size))
        controls = [_controls(drawn[:, position], ~kept[:, position], bins) for position in range(size)]
        design = np.column_stack([kept, np.ones(samples), *controls])
        weighted = design.T * np.exp(-(~kept).sum(axis=1) / (2 * _KERNEL**2 * size))
        inverse = np.linalg.pinv(weighted @ design, hermitian=True)
        offered = [np.unique(column, return_inverse=True) for column in drawn.T]
        return cls(kept, drawn, offered, inverse[: size + 1] @ weighted)

    def contributions(self, score: Score, rows: np.ndarray) -> np.ndarray:
        """What keeping each value adds to the score, against a typical value, and last the intercept."""
        step = max(1, _CELLS // self.kept.size)
        found = np.empty((len(rows), len(self.operator)))
        for start in track(range(0, len(rows), step), "Finding reasons", math.ceil(len(rows) / step)):
            scores = self._scores(score, rows[start : start + step])
            for position, weights in enumerate(self.operator):  # a matrix product rounds by batch
                found[start : start + step, position] = (scores * weights).sum(axis=1)
        return found

    def _scores(self, score: Score, rows: np.ndarray) -> np.ndarray:
        """Score each row's samples. Many are alike, so each is numbered and scored once."""
        found = []
        for column, (offered, drawn) in zip(rows.T, self.offered, strict=True):
            values, codes = np.unique(np.r_[column, offered], return_inverse=True)
            found.append((values, np.r_[codes[: len(rows)], codes[len(rows) :][drawn]]))
        sizes = [len(values) for values, _ in found]
        if math.prod(sizes) >= 2**63:
            perturbed = np.where(self.kept, rows[:, None], self.drawn)
            return score(perturbed.reshape(-1, len(sizes))).reshape(len(rows), -1)
        digits = np.column_stack([codes for _, codes in found]) * np.cumprod([1, *sizes[:-1]])
        numbers = digits[: len(rows)] @ self.kept.T + (digits[len(rows) :] * ~self.kept).sum(axis=1)
        place, numbers = pd.factorize(numbers.ravel())
        perturbed = np.empty((len(numbers), len(sizes)), order="F")
        for position, (values, _) in enumerate(found):
            numbers, codes = np.divmod(numbers, len(values))
            perturbed[:, position] = values[codes]
        return score(perturbed)[place].reshape(len(rows), -1)


def _spread(feature: Feature) -> Spread:
    if feature.is_category:
        return tuple(range(len(feature.levels))), tuple(feature.shares)
    shares = [(1 - feature.gaps) / len(feature.quantiles) for _ in feature.quantiles]
    return tuple(feature.quantiles), tuple(shares)


def _typical(spread: Spread, count: int) -> np.ndarray:
    """Values in the proportions of the training rows. Whatever share is left over is gaps."""
    values, shares = spread
    return np.append(values, np.nan)[np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)]


def _controls(drawn: np.ndarray, replaced: np.ndarray, bins: int) -> np.ndarray:
    """Centred marks of which value was drawn. In the regression they absorb the luck of the draw."""
    values, rank = np.unique(drawn[replaced], return_inverse=True)
    bins = min(bins, len(values))
    marks = (rank * bins // max(len(values), 1))[:, None] == np.arange(1, bins)
    controls = np.zeros((len(drawn), marks.shape[1]))
    controls[replaced] = marks - marks.mean(axis=0)
    return controls
