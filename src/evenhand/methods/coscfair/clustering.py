"""Clusters of the projected rows, by fuzzy c-means or by a caller's own clusterer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evenhand.errors import InputError
from evenhand.methods.coscfair.cmeans import candidates, refine
from evenhand.methods.learners.estimator import seeded
from evenhand.predictor.clusters import Clustering, EstimatorClusters, Projection

COLLAPSED = 0.05  #: crispness under which memberships are all but equal
INDISTINCT = 0.3  #: cutting a round cloud in three dimensions gives a silhouette just under this


def by_estimator(clusterer: Any, projection: Projection | None, points: np.ndarray, seed: int) -> Clustering:
    if not hasattr(clusterer, "predict"):
        raise InputError(
            f"{type(clusterer).__name__} cannot place new rows: a clusterer needs a predict method."
        )
    fitted = seeded(clusterer, seed).fit(points)
    return Clustering(projection, EstimatorClusters(fitted, int(fitted.predict(points).max()) + 1))


def by_c_means(
    projection: Projection, points: np.ndarray, counts: list[int], rng: np.random.Generator, warn: Callable
) -> tuple[Clustering, list[dict[str, Any]]]:
    """The best clustering with one of the ``counts`` of clusters, and the scores of each count."""
    asked = kept = points.shape[1]
    while True:  # in many dimensions, every centre drifts to the mean; fewer part them
        tried = candidates(points[:, :kept], counts, rng)
        best = max(tried, key=lambda candidate: candidate.merit)
        if best.crispness >= COLLAPSED or best.count == 1 or kept == 1:
            break
        kept = min(3, kept - 1)
    if kept < asked:
        warn(f"The clusters collapsed (all memberships equal) with {asked} components, so {kept} were used.")
    if max(counts) > 1 and best.silhouette < INDISTINCT:
        warn(f"Could not find distinct clusters (silhouette {best.silhouette:.2f}); the split is arbitrary.")
    scores = [
        {
            "clusters": each.count,
            "partition_coefficient": each.partition_coefficient,
            "silhouette": each.silhouette,
            "chosen": each is best,
        }
        for each in tried
    ]
    leading = Projection(projection.axes[:, :kept], projection.origin[:kept], projection.explained[:kept])
    return Clustering(leading, refine(best.clusters.centres, points[:, :kept])), scores
