"""From rows to cluster memberships, and the gate that weights an ensemble by them."""

from typing import Any

import numpy as np

from evenhand.predictor.nodes import Part
from evenhand.predictor.rows import Rows


class Projection(Part):
    """A fixed linear map from the design matrix, so a row lands in one place whatever its batch."""

    axes: np.ndarray
    origin: np.ndarray
    explained: np.ndarray  #: the share of the variance on each axis


class FuzzyClusters(Part):
    """Memberships that fall with the square of the distance to each centre."""

    centres: np.ndarray

    def memberships(self, points: np.ndarray) -> np.ndarray:
        squared = np.zeros((len(self.centres), len(points)))
        for centres, coordinates in zip(self.centres.T, np.ascontiguousarray(points.T), strict=True):
            squared += (centres[:, None] - coordinates) ** 2
        return inverse_shares(squared).T


def inverse_shares(distances: np.ndarray) -> np.ndarray:
    """From distances by centre and point, each point's shares in inverse proportion."""
    nearness = 1 / (distances + 1e-30)
    return nearness / sum(nearness)


class EstimatorClusters(Part):
    """A caller's clusterer. One without ``predict_proba`` gives memberships of 0 and 1."""

    clusterer: Any
    count: int

    def memberships(self, points: np.ndarray) -> np.ndarray:
        if hasattr(self.clusterer, "predict_proba"):
            return self.clusterer.predict_proba(points)
        return (self.clusterer.predict(points)[:, None] == np.arange(self.count)).astype(float)


class Clustering(Part):
    projection: Projection | None
    clusters: FuzzyClusters | EstimatorClusters

    def memberships(self, rows: Rows) -> np.ndarray:
        """For each row, its share in each cluster."""
        return self.clusters.memberships(project(self.projection, rows))


class ClusterGate(Part):
    """Weights each member by the row's share in that member's cluster."""

    clustering: Clustering
    clusters: np.ndarray  #: each member's cluster
    nearest: bool  #: whether the likeliest cluster gets all the weight
    sizes: np.ndarray | None  #: each member's training rows by cell, if it counts only for subgroups it saw

    def weights(self, rows: Rows) -> np.ndarray:
        shares = self.clustering.memberships(rows)[:, self.clusters] + 1e-300
        if self.sizes is not None:
            seen = self.sizes[:, 0::2] + self.sizes[:, 1::2] > 0
            shares *= seen.T[rows.groups]
        if self.nearest:
            return np.eye(len(self.clusters))[shares.argmax(axis=1)]
        return np.where(shares > 1e-200 * shares.max(axis=1, keepdims=True), shares, 0)


def project(projection: Projection | None, rows: Rows) -> np.ndarray:
    """Without a projection: numbers as they are, categories as whole numbers, and gaps filled."""
    if projection is not None:
        return rows.times(projection.axes) - projection.origin
    fill = [-1 if feature.is_category else feature.mean for feature in rows.encoder.features]
    return np.where(np.isnan(rows.features), fill, rows.features)
