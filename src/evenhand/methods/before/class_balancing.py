"""Fair class balancing (Yan, Kao and Ferrara 2020)."""

from typing import Any, ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from evenhand.measures.intervals import divide
from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.methods.smote import smote
from evenhand.predictor.rows import Rows
from evenhand.quiet import without_convergence_warnings

MOST_CLUSTERS = 8
_SAMPLE = 1_500  #: the silhouette is quadratic in rows
_FEWEST_ROWS = 10  #: per cluster, so that no centre is one person's record


@classifier
class ClassBalancingClassifier(Preprocessor):
    """Clusters the rows, drops those between clusters, and balances the labels in each with SMOTE.

    The sensitive columns play no part, even in training: the clusters stand in for them.

    Parameters
    ----------
    {Parameters}
    drop : float, default=0.2
        The share of each cluster's rows to drop, those nearest another cluster first.

    Attributes
    ----------
    {Attributes}
    centres_ : numpy.ndarray
        The k-means centres with the best silhouette, in the encoder's design columns.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ClassBalancingClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> 2 <= model.details()["clusters"] <= 8
    True
    """

    about = About("class-balancing", "before", "statistical parity", "Yan, Kao and Ferrara 2020")
    _limits: ClassVar[Limits] = {"drop": Range(0, 0.9)}

    drop: float = 0.2

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        from sklearn.cluster import KMeans
        from sklearn.metrics import pairwise_distances, silhouette_score

        points = self._points(rows.take(rng.permutation(len(rows))[:_SAMPLE]))
        distances = pairwise_distances(points)
        best = -np.inf
        self.centres_ = np.asarray(points.mean(axis=0)).reshape(1, -1)
        counts = range(2, min(MOST_CLUSTERS, len(distances) // _FEWEST_ROWS) + 1)
        # It warns of too few different rows, and such a fit is skipped. The limit holds for this thread only.
        with without_convergence_warnings(), threadpool_limits(1, "openmp"):
            fits = [KMeans(count, n_init=2, random_state=self.seed_).fit(points) for count in counts]
        for found in fits:
            if np.bincount(found.labels_, minlength=found.n_clusters).min() >= _FEWEST_ROWS:
                quality = silhouette_score(distances, found.labels_, metric="precomputed")
                if quality > best:
                    best = quality
                    self.centres_ = found.cluster_centers_
        if len(self.centres_) == 1:
            self._warn("No clusters were found, so the labels were balanced over all rows at once.")

    def _points(self, rows: Rows) -> Any:
        """The design matrix with numbers clipped, so that a few extreme values make no cluster."""
        points = rows.design().copy()
        points.data = points.data.clip(-2, 2)
        return points

    def _clusters(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster, and its silhouette as measured to the centres, which takes linear time."""
        from sklearn.metrics import euclidean_distances

        distances = euclidean_distances(self._points(rows), self.centres_)
        nearest = np.sort(distances, axis=1)[:, :2]
        return distances.argmin(axis=1), 1 - np.nan_to_num(divide(nearest[:, 0], nearest[:, -1]), nan=1)

    def _change(self, rows: Rows, rng: np.random.Generator) -> Rows:
        clusters, silhouette = self._clusters(rows)
        drop = self.drop if len(self.centres_) > 1 else 0
        features = []
        labels = []
        for cluster in np.unique(clusters):
            inside = np.flatnonzero(clusters == cluster)
            inside = np.sort(inside[np.argsort(silhouette[inside], kind="stable")[int(drop * len(inside)) :]])
            sizes = np.bincount(rows.y[inside], minlength=2)
            fewer = sizes.argmin()
            lacking = int(np.ptp(sizes)) if sizes.all() else 0
            parents = rows.features[inside[rows.y[inside] == fewer]]
            features += [rows.features[inside], smote(rows.encoder, parents, lacking, rng)]
            labels += [rows.y[inside], np.full(lacking, fewer)]
        return Rows(rows.encoder, np.vstack(features), y=np.concatenate(labels))

    def _details(self) -> dict[str, Any]:
        return {"clusters": len(self.centres_)}
