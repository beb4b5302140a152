"""Evening out the cells (subgroup and label) of one cluster."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.measures.intervals import Share, divide
from evenhand.measures.verdicts import Standing
from evenhand.methods.learners.own import seeded
from evenhand.methods.smote import NEIGHBOURS, smote
from evenhand.predictor.rows import Rows


@dataclass
class Balancer:
    cells: int  #: twice the number of subgroups
    favourable_only: bool
    max_growth: float
    oversampler: Any

    def goals(self, sizes: np.ndarray) -> np.ndarray:
        """How much each cell should count for. An empty cell stays empty."""
        if not self.favourable_only:
            return np.where(sizes > 0, sizes.max(), 0)
        refused, favoured = sizes[0::2], sizes[1::2]
        standing = Standing.of(Share.of(favoured, favoured + refused))
        odds = (favoured[standing.reference]) / max(refused[standing.reference], 1)
        goals = sizes.copy()
        goals[1::2] = np.where(favoured > 0, np.maximum(favoured, np.rint(odds * refused)), 0)
        return goals

    def capped(self, sizes: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """The sizes to grow to. Under the cap on growth, the smallest cells are filled first."""
        low, high = 0, int(goals.max())
        while low < high:
            level = (low + high + 1) // 2
            fits = np.clip(level, sizes, goals).sum() <= self.max_growth * sizes.sum()
            low, high = (level, high) if fits else (low, level - 1)
        return np.clip(low, sizes, goals)

    def __call__(self, rows: Rows, seed: int) -> Rows:
        """The original rows, then the synthetic ones. Weights make up what the cap held back."""
        rng, cells = np.random.default_rng(seed), rows.cells
        sizes = np.bincount(cells, minlength=self.cells)
        goals = self.goals(sizes)
        lacking = self.capped(sizes, goals) - sizes
        members = np.split(np.argsort(cells, kind="stable"), sizes.cumsum()[:-1])
        features, labels = [rows.features], [cells]
        for cell in sorted(np.flatnonzero(lacking), key=lambda cell: members[cell][0]):
            if self.oversampler is None or sizes[cell] <= NEIGHBOURS:
                features.append(smote(rows.encoder, rows.features[members[cell]], lacking[cell], rng))
            else:
                features.append(self._oversample(rows, int(cell), lacking[cell], seed))
            labels.append(np.full(len(features[-1]), cell))
        grown = np.concatenate(labels)
        weight = divide(goals, np.bincount(grown, minlength=self.cells))[grown]
        return Rows(
            rows.encoder, np.vstack(features), grown // 2, grown % 2, None if (weight == 1).all() else weight
        )

    def _oversample(self, rows: Rows, cell: int, count: int, seed: int) -> np.ndarray:
        """New rows from an imbalanced-learn sampler, which sees the cell as the class to grow."""
        inside = (rows.cells == cell).astype(int)
        sampler = seeded(self.oversampler, seed).set_params(sampling_strategy={1: int(inside.sum() + count)})
        design, _ = sampler.fit_resample(rows.design().toarray(), inside)
        return rows.encoder.from_design(design[len(rows) :])
