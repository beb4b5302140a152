"""From rows to cluster memberships: the projection, then fuzzy c-means or a caller's own clusterer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.errors import InputError
from evenhand.methods.coscfair.cmeans import candidates
from evenhand.methods.coscfair.projection import Projection
from evenhand.methods.learners.own import seeded
from evenhand.predictor.rows import Rows
from evenhand.storable import storable

FIT_ROWS = 50_000  #: a few axes and centres are settled long before this
COLLAPSED = 0.05  #: crispness under which memberships are all but equal
INDISTINCT = 0.3  #: cutting a round cloud in three dimensions gives a silhouette just under this


@storable("own-clusters")
@dataclass
class OwnClusters:
    """A caller's clusterer. One without ``predict_proba`` gives memberships of 0 and 1."""

    clusterer: Any
    count: int

    @classmethod
    def fit(cls, clusterer: Any, points: np.ndarray, seed: int) -> OwnClusters:
        if not hasattr(clusterer, "predict"):
            raise InputError(
                f"{type(clusterer).__name__} cannot place new rows: a clusterer needs a predict method."
            )
        fitted = seeded(clusterer, seed).fit(points)
        return cls(fitted, int(fitted.predict(points).max()) + 1)

    def memberships(self, points: np.ndarray) -> np.ndarray:
        if hasattr(self.clusterer, "predict_proba"):
            return self.clusterer.predict_proba(points)
        return (self.clusterer.predict(points)[:, None] == np.arange(self.count)).astype(float)


@storable("clustering")
@dataclass
class Clustering:
    projection: Projection | None
    clusters: Any
    tried: list[dict[str, Any]]  #: the scores of each count of clusters

    @classmethod
    def fit(
        cls,
        rows: Rows,
        components: int | None,
        counts: list[int],
        clusterer: Any,
        seed: int,
        warn: Callable[[str], None],
    ) -> Clustering:
        rng = np.random.default_rng(seed)
        sample = rows.take(rng.permutation(len(rows))[:FIT_ROWS])
        projection = None if components is None else Projection.fit(sample, components)
        if clusterer is not None:
            return cls(projection, OwnClusters.fit(clusterer, _points(projection, sample), seed), [])
        if projection is None:
            raise InputError("n_components=None is for a clusterer of your own, such as k-modes.")
        points = projection(sample)
        asked = kept = points.shape[1]
        while True:  # in many dimensions, every centre drifts to the mean; fewer bring them apart
            tried = candidates(points[:, :kept], counts, rng)
            best = max(tried, key=lambda candidate: candidate.merit)
            if best.crispness >= COLLAPSED or best.count == 1 or kept == 1:
                break
            kept = min(3, kept - 1)
        if kept < asked:
            warn(
                f"The clusters collapsed (all memberships equal) with {asked} components, so {kept} were used."
            )
        if max(counts) > 1 and best.silhouette < INDISTINCT:
            warn(
                f"Could not find distinct clusters (silhouette {best.silhouette:.2f}); the split is arbitrary."
            )
        scores = [
            {
                "clusters": c.count,
                "partition_coefficient": c.partition_coefficient,
                "silhouette": c.silhouette,
                "chosen": c is best,
            }
            for c in tried
        ]
        return cls(projection.leading(kept), best.clusters.refined(points[:, :kept]), scores)

    def memberships(self, rows: Rows) -> np.ndarray:
        return self.clusters.memberships(_points(self.projection, rows))


def _points(projection: Projection | None, rows: Rows) -> np.ndarray:
    """Without a projection: numbers as they are, categories as whole numbers, and gaps filled."""
    if projection is not None:
        return projection(rows)
    fill = [-1 if feature.is_category else feature.mean for feature in rows.encoder.features]
    return np.where(np.isnan(rows.features), fill, rows.features)
