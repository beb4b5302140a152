"""Fuzzy c-means (Bezdek 1981) with m = 2, and the choice of how many clusters."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from evenhand.predictor.clusters import FuzzyClusters, inverse_shares

SEARCH_ROWS = 3_000
SILHOUETTE_ROWS = 1_000  #: the silhouette is quadratic in rows, so it is taken on a sample


def fit_clusters(points: np.ndarray, count: int, rng: np.random.Generator) -> FuzzyClusters:
    """Start from points far from each other, as k-means++ does, and fit."""
    centres = points[[rng.integers(len(points))]]
    while len(centres) < count and (distance := cdist(centres, points, "sqeuclidean").min(axis=0)).any():
        tried = points[rng.choice(len(points), 4, p=distance / distance.sum())]
        best = np.minimum(cdist(tried, points, "sqeuclidean"), distance).sum(axis=1).argmin()
        centres = np.vstack([centres, tried[best]])
    return refine(centres, points)


def refine(centres: np.ndarray, points: np.ndarray) -> FuzzyClusters:
    tolerance = 1e-3 * points.std()
    for _ in range(150):
        previous = centres
        weights = inverse_shares(cdist(centres, points, "sqeuclidean")) ** 2
        centres = weights @ points / weights.sum(axis=1, keepdims=True)
        if np.abs(centres - previous).max() <= tolerance:
            break
    return FuzzyClusters(centres)


@dataclass
class Candidate:
    """One clustering and its scores."""

    clusters: FuzzyClusters
    partition_coefficient: float
    silhouette: float

    @property
    def count(self) -> int:
        return len(self.clusters.centres)

    @property
    def crispness(self) -> float:
        """The partition coefficient on a scale from 0 (all memberships equal) to 1, whatever the count."""
        return (self.count * self.partition_coefficient - 1) / (self.count - 1) if self.count > 1 else 0.0

    @property
    def merit(self) -> float:
        return self.crispness + self.silhouette


def candidates(points: np.ndarray, counts: Iterable[int], rng: np.random.Generator) -> list[Candidate]:
    """A scored clustering for each count. ``points`` are in random order, so the first are a sample."""
    points = points[:SEARCH_ROWS]
    few = points[:SILHOUETTE_ROWS]
    distances = cdist(few, few)
    found = []
    for count in counts:
        clusters = fit_clusters(points, count, rng)
        shares = clusters.memberships(points)
        coefficient = float((shares**2).sum() / len(points))
        silhouette = silhouettes(distances, shares[: len(few)].argmax(axis=1)).mean()
        found.append(Candidate(clusters, coefficient, silhouette))
    return found


def silhouettes(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rousseeuw's silhouette of each point; 0 for a point alone in its cluster, or with one cluster."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.zeros(len(labels))
    totals = distances @ np.eye(len(sizes))[labels]
    each = np.arange(len(labels))
    inside = totals[each, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[each, labels] = np.inf
    outside = (totals / sizes).min(axis=1)
    scale = np.maximum(np.maximum(inside, outside), 1e-300)
    return np.where(sizes[labels] > 1, (outside - inside) / scale, 0)
