"""Evening out the cells (subgroup and label) of one cluster."""

from bisect import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.measures.intervals import Share, divide
from evenhand.measures.verdicts import Standing
from evenhand.methods.learners.estimator import seeded
from evenhand.methods.smote import NEIGHBOURS, smote
from evenhand.predictor.rows import Rows, members


@dataclass
class Balancer:
    cells: int  #: twice the number of subgroups
    favourable_only: bool
    max_growth: float
    oversampler: Any

    def sizes(self, rows: Rows) -> np.ndarray:
        return np.bincount(rows.cells, minlength=self.cells)

    def targets(self, sizes: np.ndarray) -> np.ndarray:
        """How much each cell should count for. An empty cell stays empty."""
        if not self.favourable_only:
            return np.where(sizes > 0, sizes.max(), 0)
        refused, favoured = sizes.reshape(-1, 2).T
        standing = Standing.of(Share.of(favoured, favoured + refused))
        odds = (favoured[standing.reference]) / max(refused[standing.reference], 1)
        targets = sizes.copy()
        targets[1::2] = np.where(favoured > 0, np.maximum(favoured, np.rint(odds * refused)), 0)
        return targets

    def capped(self, sizes: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The sizes to grow to. Under the cap on growth, the smallest cells are filled first."""
        levels = range(1, int(targets.max()) + 1)
        most = self.max_growth * sizes.sum()
        level = bisect(levels, most, key=lambda level: np.clip(level, sizes, targets).sum())
        return np.clip(level, sizes, targets)

    def __call__(self, rows: Rows, seed: int) -> Rows:
        """The original rows, then the synthetic ones. Weights make up what the cap held back."""
        rng = np.random.default_rng(seed)
        cells = rows.cells
        sizes = self.sizes(rows)
        targets = self.targets(sizes)
        lacking = self.capped(sizes, targets) - sizes
        inside = members(cells, self.cells)
        features = [rows.features]
        labels = [cells]
        for cell in sorted(np.flatnonzero(lacking), key=lambda cell: inside[cell][0]):
            if self.oversampler is None or sizes[cell] <= NEIGHBOURS:
                features.append(smote(rows.encoder, rows.features[inside[cell]], lacking[cell], rng))
            else:
                features.append(self._oversample(rows, int(cell), lacking[cell], seed))
            labels.append(np.full(len(features[-1]), cell))
        grown = np.concatenate(labels)
        weight = divide(targets, np.bincount(grown, minlength=self.cells))[grown]
        return Rows(
            rows.encoder, np.vstack(features), grown // 2, grown % 2, None if (weight == 1).all() else weight
        )

    def _oversample(self, rows: Rows, cell: int, count: int, seed: int) -> np.ndarray:
        """New rows from an imbalanced-learn sampler, which sees the cell as the class to grow."""
        inside = (rows.cells == cell).astype(int)
        sampler = seeded(self.oversampler, seed).set_params(sampling_strategy={1: int(inside.sum() + count)})
        design, _ = sampler.fit_resample(rows.design().toarray(), inside)
        return rows.encoder.from_design(design[len(rows) :])
