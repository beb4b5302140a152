"""What a node is, and the two simplest kinds."""

import math
from dataclasses import dataclass
from typing import ClassVar, dataclass_transform

import numpy as np

from evenhand.predictor.rows import Rows

JUST_UNDER_HALF = float(np.nextafter(0.5, 0))
_LOWEST_LOG_ODDS = -700  #: beyond this, the odds against overflow


@dataclass_transform(frozen_default=True, eq_default=False)
class Part:
    """A piece of a predictor. Every subclass is a frozen dataclass of plain data and other parts."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)


class Node(Part):
    """A part that scores rows."""

    explains_exactly: ClassVar[bool] = False  #: whether it has ``contributions``

    @property
    def raw_columns(self) -> list[str]:
        """The caller's own columns that it reads from ``Rows.raw``."""
        return []

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        """A number from 0 to 1 for each row, from that row alone; 0.5 or more is favourable."""
        raise NotImplementedError

    def contributions(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        """What each feature adds to the log odds of the average training row, and last those log odds."""
        raise NotImplementedError


class Constant(Node):
    """The same score for everyone."""

    value: float

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        return np.full(len(rows), self.value)


class Linear(Node):
    """Log odds with one coefficient for each column of the encoder's design matrix."""

    explains_exactly = True

    coefficients: np.ndarray
    intercept: float

    def shifted(self, log_odds: float) -> "Linear":
        return Linear(self.coefficients, self.intercept + log_odds)

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        log_odds = np.maximum(rows.times(self.coefficients) + self.intercept, _LOWEST_LOG_ODDS)
        if not rows.worth_scipy:  # math.exp rounds as SciPy's expit does, and NumPy's exp does not
            return 1 / (1 + np.fromiter(map(math.exp, (-log_odds).tolist()), float))
        from scipy.special import expit

        return expit(log_odds)

    def contributions(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        encoder = rows.encoder
        terms = np.full((len(rows), len(encoder.features) + 1), self.intercept)
        for position, (feature, start) in enumerate(zip(encoder.features, encoder.starts, strict=False)):
            coefficients = self.coefficients[start : start + feature.width]
            shares = [*(feature.shares if feature.is_category else [0.0]), feature.gaps][: feature.width]
            average = coefficients @ shares
            slot, value = feature.slots(rows.features[:, position])
            terms[:, position] = coefficients[slot] * value - average
            terms[:, -1] += average
        return terms


def on_side(score: np.ndarray, favourable: np.ndarray) -> np.ndarray:
    """Scores moved, where they must be, to the side of 0.5 that matches the decision."""
    return np.where(favourable, np.maximum(score, 0.5), np.minimum(score, JUST_UNDER_HALF))
