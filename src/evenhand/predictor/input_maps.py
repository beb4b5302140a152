"""A node that changes the features, subgroup by subgroup, before another node scores them."""

import numpy as np

from evenhand.predictor.lottery import draws, pick
from evenhand.predictor.nodes import Node, Part
from evenhand.predictor.rows import Rows, members, positions

BINS = 4


class QuantileMap(Part):
    """Moves numbers from their subgroup's distribution towards a shared one."""

    groups: np.ndarray  #: the subgroups that have a distribution of their own
    quantiles: dict[int, np.ndarray]  #: by feature: those of each of the subgroups, then of all rows
    shared: dict[int, np.ndarray]  #: by feature
    level: float  #: how far to move

    def __call__(self, rows: Rows) -> Rows:
        features = rows.features.copy(order="F")
        parts = members(positions(rows.groups, self.groups), len(self.groups) + 1)
        for position, table in self.quantiles.items():
            column = features[:, position]
            for inside, quantiles in zip(parts, table, strict=True):
                if len(inside):
                    values = column[inside]
                    knots, first, run = np.unique(quantiles, return_index=True, return_counts=True)
                    middles = first + run // 2  # of each run of ties
                    moved = np.interp(values, knots, self.shared[position][middles])
                    column[inside] = (1 - self.level) * values + self.level * moved
        return rows.replace(features=features)


class Binned(Part):
    """One feature in ordered bins: numbers by size, and categories by their favourable rate."""

    position: int
    ranks: np.ndarray  #: each category's place in the order; empty for a number
    edges: np.ndarray
    typical: np.ndarray  #: the value that stands for each bin

    def bins(self, rows: Rows) -> np.ndarray:
        """Each row's bin. Gaps have one of their own, after the others."""
        column = rows.features[:, self.position]
        keys = self.ranks[np.nan_to_num(column).astype(np.intp)] if len(self.ranks) else column
        return np.where(np.isnan(column), len(self.typical), np.searchsorted(self.edges, keys, side="right"))


def cell_codes(features: list[Binned], rows: Rows) -> np.ndarray:
    """Each row's bins as one number."""
    return np.ravel_multi_index([feature.bins(rows) for feature in features], (BINS + 1,) * len(features))


class CellGrid(Part):
    """The subgroups and the combinations of bins, or cells, that a mapping covers."""

    groups: np.ndarray
    features: list[Binned]
    cells: np.ndarray

    @property
    def bins(self) -> np.ndarray:
        """By feature, the bin of each cell."""
        return np.array(np.unravel_index(self.cells, (BINS + 1,) * len(self.features)))

    def sources(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The rows that are covered, and for each its subgroup and cell as one number."""
        group = positions(rows.groups, self.groups)
        cell = positions(cell_codes(self.features, rows), self.cells)
        inside = np.flatnonzero((group < len(self.groups)) & (cell < len(self.cells)))
        return inside, (group * len(self.cells) + cell)[inside]

    def moved(self, rows: Rows, inside: np.ndarray, cells: np.ndarray) -> Rows:
        """Put some rows in new cells, and give every row its bins' typical values."""
        features = rows.features.copy(order="F")
        for feature, moved in zip(self.features, self.bins[:, cells], strict=True):
            bins = feature.bins(rows)
            bins[inside] = moved
            features[:, feature.position] = np.r_[feature.typical, np.nan][bins]
        return rows.replace(features=features)


class CellMap(Part):
    """Moves each row to its likeliest new cell or, with a seed, to one drawn by lot."""

    grid: CellGrid
    chances: np.ndarray  #: by subgroup, cell and new cell
    seed: int | None = None

    def __call__(self, rows: Rows) -> Rows:
        inside, source = self.grid.sources(rows)
        chances = self.chances.reshape(-1, len(self.grid.cells))
        if self.seed is None:
            return self.grid.moved(rows, inside, chances.argmax(axis=1)[source])
        return self.grid.moved(rows, inside, pick(chances, source, draws(rows, self.seed)[inside]))


class InputMap(Node):
    node: Node
    transform: QuantileMap | CellMap

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        return self.node.score(self.transform(rows), n_jobs)
