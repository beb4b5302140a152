"""An exact search for the most similar rows of a mixed table, with every tie."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from evenhand.groups import combine
from evenhand.predictor.encoding import Encoder

MISMATCH = 2.0  #: the squared distance between two one-hot categories
_TIE = 1 + 1e-9  #: squared distances within this factor are equal but for rounding
_TREE_NUMBERS = 12  #: in more dimensions a KD-tree is slower than trying every row
_QUERIES_PER_TREE = 60  #: building a tree costs about as much as trying every row this often
_SPARE = 4  #: extra candidates asked of a tree, to see where a tie ends


@dataclass
class Space:
    """Rows as points: numbers scaled from 0 to 1, and categories one-hot.

    A blank category is one more value. A blank number stands at the mean, and being blank is a category.
    """

    numbers: np.ndarray  #: one row per point
    categories: np.ndarray  #: one row per column, holding codes

    @classmethod
    def of(cls, encoder: Encoder, features: np.ndarray) -> Self:
        numbers = []
        categories = []
        for feature, column in zip(encoder.features, features.T, strict=True):
            gap = np.isnan(column)
            if feature.is_category:
                categories.append(np.where(gap, -1, column))
                continue
            if gap.any():
                categories.append(gap)
                column = np.where(gap, feature.mean, column)
            if span := np.ptp(column):
                numbers.append((column - column.min()) / span)
        size = len(features)
        scaled = np.column_stack(numbers or [np.zeros(size)])
        return cls(scaled, np.array(categories, dtype=np.int16).reshape(-1, size))

    def __len__(self) -> int:
        return len(self.numbers)

    def distinct(self) -> tuple[Self, np.ndarray]:
        """The different points in sorted order, and each row's place among them."""
        ranks = [np.unique(column, return_inverse=True)[1] for column in self.numbers.T]
        place, first = combine([*self.categories, *ranks])
        return type(self)(self.numbers[first], np.ascontiguousarray(self.categories[:, first])), place

    def squared(self, first: Any, second: Any) -> np.ndarray:
        """The squared distances between the points at two sets of positions."""
        total = ((self.numbers[first] - self.numbers[second]) ** 2).sum(axis=-1)
        for codes in self.categories:
            total += MISMATCH * (codes[first] != codes[second])
        return total


class Links(NamedTuple):
    """Each query point's nearest points. Its own point is among them if it has twins."""

    source: np.ndarray
    target: np.ndarray
    squared: np.ndarray
    weight: np.ndarray  #: how far one person at the target counts: 1, or a share of the last places


def nearest(space: Space, people: np.ndarray, queries: np.ndarray, k: int) -> Links:
    """The ``k`` nearest other people of each query. ``people`` says how many stand at each point.

    Most people's neighbours share all their categories, and most others' all but one, so KD-trees
    settle those. Only the rest are compared with everybody.
    """
    columns = list(range(len(space.categories)))
    found = []
    all_but_one = [[other for other in columns if other != left] for left in columns]
    for mismatches, choices in enumerate([[columns], [columns, *all_but_one]], 1):
        if space.numbers.shape[1] <= _TREE_NUMBERS and _QUERIES_PER_TREE * len(choices) < len(queries):
            links, queries = _from_trees(space, people, queries, k, choices, mismatches)
            found.append(links)
    found += [_closest(space, people, *pairs, k) for pairs in _from_everybody(space, queries, k)]
    return Links(*map(np.concatenate, zip(*found, strict=True)))


def _from_trees(
    space: Space, people: np.ndarray, queries: np.ndarray, k: int, choices: list[list[int]], mismatches: int
) -> tuple[Links, np.ndarray]:
    """Search among the points that agree on each choice of categories. Also gives the queries left open."""
    from scipy.spatial import KDTree

    separation = float(np.sqrt(space.numbers.shape[1]) + 1)
    keys = []
    reach = []
    for columns in choices:
        pool = combine([np.zeros(len(space), dtype=int), *space.categories[columns]])[0]
        points = np.column_stack([space.numbers, 2 * separation * pool])
        tree = KDTree(points, balanced_tree=False)
        distance, target = tree.query(points[queries], k + 1 + _SPARE, distance_upper_bound=separation)
        keys.append((queries[:, None] * len(space) + target)[np.isfinite(distance)])
        reach.append(distance[:, -1] ** 2)
    # A point that was missed lies beyond the reach of every tree, or differs in the category that
    # one tree ignores and lies beyond that tree's reach, or differs in more.
    unseen = np.minimum(np.max(reach, axis=0), MISMATCH * mismatches)
    unseen = np.minimum(unseen, np.min(reach, axis=0) + MISMATCH)
    ordered = np.sort(np.concatenate(keys))
    links = _closest(space, people, *np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(space)), k)
    radius = np.full(len(space), -np.inf)
    np.maximum.at(radius, links.source, links.squared)
    settled = np.zeros(len(space), dtype=bool)
    settled[queries] = np.isfinite(radius[queries]) & (radius[queries] * _TIE**2 < unseen)
    return Links(*(part[settled[links.source]] for part in links)), queries[~settled[queries]]


def _from_everybody(space: Space, queries: np.ndarray, k: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs that include each query's nearest points, a batch of queries at a time."""
    lengths = (space.numbers**2).sum(axis=1)
    right = np.vstack([space.numbers.T, lengths]) / MISMATCH
    stripes = min(len(space), 50 * (k + 1))
    step = max(8, 400_000 // len(space))
    pairs = []
    for start in range(0, len(queries), step):
        batch = queries[start : start + step]
        differing = np.zeros((len(batch), len(space)), dtype=np.min_scalar_type(len(space.categories)))
        for codes in space.categories:
            differing += (codes[batch, None] != codes).view(np.uint8)
        ranking = np.column_stack([-2 * space.numbers[batch], np.ones(len(batch))]) @ right
        ranking += differing
        # The best of each stripe is a different point, so the (k + 1)th of them bounds the radius.
        best = ranking[:, : len(space) // stripes * stripes].reshape(len(batch), -1, stripes).min(axis=1)
        bound = np.sort(best, axis=1)[:, min(k, stripes - 1), None]
        slack = (bound + lengths[batch, None] / MISMATCH) * (_TIE**2 - 1) + 1e-13 * len(right)
        row, target = np.divmod(np.flatnonzero(ranking <= bound + slack), len(space))
        pairs.append((batch[row], target))
        if len(pairs) == 50 or start + step >= len(queries):
            sources, targets = zip(*pairs, strict=True)
            yield np.concatenate(sources), np.concatenate(targets)
            pairs = []


def _closest(space: Space, people: np.ndarray, source: np.ndarray, target: np.ndarray, k: int) -> Links:
    """Keep each source's nearest ``k`` people among its candidates; nobody if it has too few."""
    squared = space.squared(source, target)
    order = np.lexsort((squared, source))
    source, target, squared = source[order], target[order], squared[order]
    count = people[target] - (source == target)
    new = np.diff(source, prepend=-1) > 0
    owner = np.cumsum(new) - 1
    before = np.cumsum(count) - count
    before -= before[new][owner]
    last = (before < k) & (before + count >= k)
    radius = np.full(new.sum(), np.nan)
    radius[owner[last]] = squared[last]
    inside = squared * _TIE < radius[owner]
    kept = (squared <= radius[owner] * _TIE) & (count > 0)
    places = k - np.bincount(owner, count * inside)
    tied = np.bincount(owner, count * (kept & ~inside))
    weight = np.where(inside, 1, (places / np.maximum(tied, 1))[owner])
    return Links(source[kept], target[kept], squared[kept], weight[kept])
