"""Counts by bin of a score, fine enough for its measures and exact at its median."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evenhand.errors import InputError
from evenhand.measures.counts import Counts
from evenhand.preparing.counting import Counting
from evenhand.rules import ScoreRule

if TYPE_CHECKING:
    import pandas as pd

EXACT_ROWS = 50_000  #: up to here, every different score is its own bin
STEPS = 1_024
_CROWDED = 0.02  #: a bin that mixes scores and holds more of the weight than this is cut again


@dataclass
class ScoreBins:
    """Counts split by score. Scores are turned so that higher is better, and bins are in that order."""

    counts: Counts
    bins: np.ndarray  #: each cell's bin
    first: np.ndarray  #: each cell's weighted sum of scores
    second: np.ndarray  #: and of their squares
    low: np.ndarray  #: each bin's lowest score
    high: np.ndarray
    score: ScoreRule

    @classmethod
    def of(cls, counting: Counting, grouped: pd.DataFrame) -> ScoreBins:
        assert counting.selection.score
        counts, kept = counting.decode(grouped)
        keys, lows, highs, first, second = (
            grouped[name].to_numpy(dtype=float)[kept] for name in ("bin", "low", "high", "first", "second")
        )
        found, bins = np.unique(keys, return_inverse=True)
        low = np.full(len(found), np.inf)
        high = -low
        np.minimum.at(low, bins, lows)
        np.maximum.at(high, bins, highs)
        return cls(counts, bins, first, second, low, high, counting.selection.score)

    @property
    def sign(self) -> int:
        """What turns a score back to the user's direction."""
        return 1 if self.score.high else -1

    @property
    def weight(self) -> np.ndarray:
        return self.counts.sums.get("weight", self.counts.people)

    @property
    def shares(self) -> np.ndarray:
        """Each bin's share of the weight."""
        return np.bincount(self.bins, self.weight) / self.weight.sum()

    def quantile_bins(self, shares: np.ndarray | float) -> np.ndarray:
        """The first bin at which the cumulative weight reaches each share."""
        return np.minimum(np.searchsorted(self.shares.cumsum(), shares - 1e-11), len(self.low) - 1)

    @property
    def median(self) -> float:
        middle = int(self.quantile_bins(0.5))
        return float(self.high[middle] + self.low[max(middle, int(self.quantile_bins(0.5 + 2e-11)))]) / 2


def count_scores(counting: Counting) -> ScoreBins:
    """Bin the scores. A large table takes one pass for the bins and one to open up the median's bin."""
    import pandas as pd

    grouped = counting.grouped[counting.decided]
    low = float(grouped["low"].astype(float).min())
    high = float(grouped["high"].astype(float).max())
    if not np.isfinite(high - low):
        raise InputError(
            f"The score '{counting.selection.score}' is blank throughout, or holds an infinite value."
        )
    ranges = [(low, high)] if low < high and counting.counts.rows_read > EXACT_ROWS else []
    for _ in range(5):
        grouped = counting.aggregation.score_counts(ranges, STEPS)
        bins = ScoreBins.of(counting, grouped)
        crowded = np.flatnonzero((bins.shares > _CROWDED) & (bins.low < bins.high))
        if not len(crowded):
            break
        ranges += [(bins.low[position], bins.high[position]) for position in crowded]
    middle = int(bins.quantile_bins(0.5))
    if bins.low[middle] == bins.high[middle]:
        return bins
    others = grouped[counting.decode(grouped)[1]].assign(bin=bins.low[bins.bins])[bins.bins != middle]
    exact = counting.aggregation.score_counts([], STEPS, within=(bins.low[middle], bins.high[middle]))
    return ScoreBins.of(counting, pd.concat([others, exact], ignore_index=True))
