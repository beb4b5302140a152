"""Counts by bin of a score, fine enough for its measures and exact at its median."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evenhand.auditing.aggregate import Aggregation
from evenhand.auditing.cells import Cells, Decoder
from evenhand.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

EXACT_ROWS = 50_000  #: up to here, every different score is its own bin
STEPS = 1_024
_CROWDED = 0.02  #: a bin that mixes scores and holds more of the weight than this is cut again


@dataclass
class ScoreBins:
    """Cells split by score. Scores are turned so that higher is better, and bins are in that order."""

    cells: Cells
    bins: np.ndarray  #: each cell's bin
    first: np.ndarray  #: each cell's weighted sum of scores
    second: np.ndarray  #: and of their squares
    low: np.ndarray  #: each bin's lowest score
    high: np.ndarray

    @classmethod
    def of(cls, decoder: Decoder, counts: pd.DataFrame) -> ScoreBins:
        cells, kept = decoder.cells(counts)
        keys, lows, highs, first, second = (
            counts[name].to_numpy(dtype=float)[kept] for name in ("bin", "low", "high", "first", "second")
        )
        found, bins = np.unique(keys, return_inverse=True)
        low, high = np.full(len(found), np.inf), np.full(len(found), -np.inf)
        np.minimum.at(low, bins, lows)
        np.maximum.at(high, bins, highs)
        return cls(cells, bins, first, second, low, high)

    @property
    def weight(self) -> np.ndarray:
        return self.cells.people if self.cells.weight is None else self.cells.weight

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


def count_scores(aggregation: Aggregation, decoder: Decoder) -> ScoreBins:
    """Bin the scores. A large table takes one pass for the bins and one to open up the median's bin."""
    import pandas as pd

    counts = decoder.first[decoder.cells(decoder.first)[1]]
    low, high = float(counts["low"].astype(float).min()), float(counts["high"].astype(float).max())
    if not np.isfinite(high - low):
        raise InputError(
            f"The score '{aggregation.request.score}' is blank throughout, or holds an infinite value."
        )
    ranges = [(low, high)] if low < high and decoder.first["rows"].sum() > EXACT_ROWS else []
    for _ in range(5):
        counts = aggregation.score_counts(ranges, STEPS)
        bins = ScoreBins.of(decoder, counts)
        crowded = np.flatnonzero((bins.shares > _CROWDED) & (bins.low < bins.high))
        if not len(crowded):
            break
        ranges += [(bins.low[position], bins.high[position]) for position in crowded]
    middle = int(bins.quantile_bins(0.5))
    if bins.low[middle] == bins.high[middle]:
        return bins
    counts = counts[decoder.cells(counts)[1]].assign(bin=bins.low[bins.bins])[bins.bins != middle]
    exact = aggregation.score_counts([], STEPS, within=(bins.low[middle], bins.high[middle]))
    return ScoreBins.of(decoder, pd.concat([counts, exact], ignore_index=True))
