"""The COSCFair classifier."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from evenhand.errors import InputError, listing, require_choice
from evenhand.methods.base import About, FairClassifier
from evenhand.methods.coscfair.balancing import Balancer
from evenhand.methods.coscfair.clustering import Clustering
from evenhand.methods.learners import Learner, Model
from evenhand.methods.learners.own import on_side
from evenhand.predictor.rows import Rows
from evenhand.progress import track
from evenhand.results import jsonable
from evenhand.rules import free_name
from evenhand.threads import free_threads

_ROWS_PER_CLUSTER = 20  #: the automatic choice tries no more clusters than leaves this many each


class COSCFairClassifier(FairClassifier):
    """Cluster the rows, even out subgroups and labels within each cluster, and let the clusters vote.

    Parameters
    ----------
    estimator : "forest" (the default), "logistic", "boosting" or a scikit-learn classifier.
    sensitive : the sensitive columns of ``X``, as column rules or positions. They are not features.
    strategy : "weighted" averages the clusters' votes by membership, "nearest" lets the likeliest
        cluster decide, and "single" trains one model on all the balanced rows.
    n_clusters : a number, several to choose among, or "auto" for 2 to 10.
    n_components : the dimensions to cluster in. None gives ``clusterer`` the unprojected columns.
    clusterer : replaces fuzzy c-means; anything with ``fit`` and ``predict``, such as ``KMeans``.
    oversampler : replaces SMOTE; any oversampler of imbalanced-learn.
    oversample : "all" cells, or only the "favorable" rows of subgroups with a low label rate.
    max_growth : how many times its size a cluster may become. Weights make up the rest.
    by_subgroup : let only clusters that saw a row's subgroup vote. The model is then not blind.
    n_jobs : how many clusters to fit at once, through joblib.
    favorable : the favourable class.
    random_state : the seed.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> clf = eh.COSCFairClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> clf.predict(data.X.drop(columns=data.sensitive)).shape
    (5273,)
    """

    about = About("coscfair", "before", "selection ratio", "Hattatoğlu 2021", needs_favorable=False)
    default_learner = "forest"

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        strategy: str = "weighted",
        n_clusters: Any = "auto",
        n_components: int | None = 3,
        clusterer: Any = None,
        oversampler: Any = None,
        oversample: str = "all",
        max_growth: float = 3.0,
        by_subgroup: bool = False,
        n_jobs: int | None = None,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.sensitive = sensitive
        self.strategy = strategy
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.clusterer = clusterer
        self.oversampler = oversampler
        self.oversample = oversample
        self.max_growth = max_growth
        self.by_subgroup = by_subgroup
        self.n_jobs = n_jobs
        self.favorable = favorable
        self.random_state = random_state

    @property
    def blind(self) -> bool:
        return not self.by_subgroup

    @property
    def needs_favorable(self) -> bool:
        return self.oversample == "favorable"

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        require_choice("strategy", self.strategy, ("weighted", "nearest", "single"))
        require_choice("way to oversample", self.oversample, ("all", "favorable"))
        counts = self._counts(len(rows))
        if (
            min(counts) < 1
            or self.max_growth < 1
            or (self.n_components is not None and self.n_components < 1)
        ):
            raise InputError("n_clusters, n_components and max_growth must each be at least 1.")
        self.clustering_ = Clustering.fit(
            rows, self.n_components, counts, self.clusterer, self.seed_, self._warn
        )
        self.clusters_, parts = self._parts(rows)
        learner, balancer = self._learner(), self._balancer()
        if self.strategy == "single":
            balanced = list(self._balanced(parts))
            self.model_ = _train(learner, Rows.join(balanced))
            sizes = [np.bincount(part.cells, minlength=balancer.cells) for part in balanced]
        else:
            jobs = (
                delayed(_fit_cluster)(learner, balancer, part, self.seed_ + i) for i, part in enumerate(parts)
            )
            done = Parallel(self._workers(parts), prefer="threads", return_as="generator")(jobs)
            self.models_, sizes = map(list, zip(*track(done, "Fitting clusters", len(parts)), strict=True))
        self.sizes_before_ = np.array([np.bincount(part.cells, minlength=balancer.cells) for part in parts])
        self.sizes_after_ = np.array(sizes)
        self._report(learner, balancer)

    def _workers(self, parts: list[Rows]) -> int | None:
        """Unless the caller says otherwise, a learner that leaves cores idle fits clusters side by side."""
        if (
            self.n_jobs is None
            and effective_n_jobs(None) == 1
            and not self._learner().apart(max(parts, key=len))
        ):
            return min(len(parts), free_threads())
        return self.n_jobs

    def _counts(self, size: int) -> list[int]:
        if isinstance(self.n_clusters, str):
            require_choice("n_clusters", self.n_clusters, ["auto"])
            return list(range(2, int(np.clip(size // _ROWS_PER_CLUSTER, 2, 10)) + 1))
        return np.atleast_1d(self.n_clusters).astype(int).tolist()

    def _balancer(self) -> Balancer:
        return Balancer(
            2 * len(self.subgroups_), self.oversample == "favorable", self.max_growth, self.oversampler
        )

    def _parts(self, rows: Rows) -> tuple[np.ndarray, list[Rows]]:
        """The clusters that are the likeliest for some row, and their rows."""
        likeliest = self.clustering_.memberships(rows).argmax(axis=1)
        clusters = np.unique(likeliest)
        return clusters, [rows.take(likeliest == cluster) for cluster in clusters]

    def _balanced(self, parts: list[Rows]) -> Iterator[Rows]:
        return (self._balancer()(part, self.seed_ + i) for i, part in enumerate(parts))

    def _report(self, learner: Learner, balancer: Balancer) -> None:
        empty = np.argwhere(self.sizes_before_ == 0)
        if len(empty):
            named = [
                f"{self.subgroups_.label(cell // 2)}, {'un' * (1 - cell % 2)}favourable, cluster {c + 1}"
                for c, cell in empty
            ]
            self.notes_.append(f"{len(empty):,} empty cell(s) could not be oversampled: {listing(named, 3)}.")
        goals = np.array([balancer.goals(sizes) for sizes in self.sizes_before_])
        if not learner.takes_weights and (goals > self.sizes_after_).any():
            self._warn("The learner takes no weights, so max_growth left the cells uneven; raise it.")

    def _score(self, rows: Rows) -> np.ndarray:
        """The 0/1 votes decide. The score is the mean of the clusters' scores, kept on that side of 0.5."""
        if self.strategy == "single":
            return self.model_.score(rows)
        shares = self.clustering_.memberships(rows)[:, self.clusters_] + 1e-300
        if self.by_subgroup:
            seen = (self.sizes_before_[:, 0::2] + self.sizes_before_[:, 1::2]) > 0
            shares *= seen.T[rows.groups]
        if self.strategy == "nearest":
            shares = np.eye(len(self.models_))[shares.argmax(axis=1)]
        (total, votes, mean), least = np.zeros((3, len(rows))), 1e-200 * shares.max(axis=1)
        for model, share in zip(self.models_, shares.T, strict=True):
            asked = share > least
            score = model.score(rows if asked.all() else rows.take(asked))
            total[asked] += share[asked]
            votes[asked] += share[asked] * (score >= 0.5)
            mean[asked] += share[asked] * score
        return on_side(mean / total, 2 * votes >= total)

    def memberships(self, X: Any) -> np.ndarray:
        """Each row's share in each cluster."""
        return self.clustering_.memberships(self.encode(X))

    def balanced_table(self, X: Any, y: Any) -> pd.DataFrame:
        """The balanced training set for the rows that ``fit`` was given. The model does not keep it.

        After the features and the subgroup come ``label``, ``weight``, ``cluster`` and ``synthetic``.
        """
        parts = self._parts(self.encode(X, y))[1]
        balanced = list(self._balanced(parts))
        sizes = [len(part) for part in balanced]
        synthetic = np.concatenate(
            [np.arange(size) >= len(part) for size, part in zip(sizes, parts, strict=True)]
        )
        rows = Rows.join(balanced)
        groups = pd.DataFrame([self.subgroups_.describe(code) for code in range(len(self.subgroups_))])
        table = self.encoder_.decode(rows.features).join(groups.take(rows.groups).reset_index(drop=True))
        cluster = np.repeat(np.arange(len(sizes)) + 1, sizes)
        added = {
            "label": self.labels_for(rows.y),
            "weight": rows.weights,
            "cluster": cluster,
            "synthetic": synthetic,
        }
        return table.assign(**{free_name(name, table.columns): column for name, column in added.items()})

    @property
    def n_clusters_(self) -> int:
        return len(self.clusters_)

    @property
    def explained_variance_ratio_(self) -> np.ndarray:
        """The share of the variance on each axis of the projection."""
        return np.empty(0) if self.clustering_.projection is None else self.clustering_.projection.explained

    @property
    def cells_(self) -> pd.DataFrame:
        """The number of rows in each cell of each cluster, before and after oversampling."""
        return pd.DataFrame(self.details()["cells"])

    def details(self) -> dict[str, Any]:
        cells = [
            {
                "cluster": cluster + 1,
                "group": self.subgroups_.describe(cell // 2),
                "favourable": bool(cell % 2),
                "before": before,
                "after": self.sizes_after_[cluster, cell],
            }
            for (cluster, cell), before in np.ndenumerate(self.sizes_before_)
        ]
        return jsonable(
            {
                "clusters": self.n_clusters_,
                "explained_variance": self.explained_variance_ratio_,
                "cluster_choice": self.clustering_.tried,
                "cells": cells,
            }
        )


def _train(learner: Learner, rows: Rows) -> Model:
    return learner.fit(rows if learner.takes_weights else rows.replace(weight=None))


def _fit_cluster(learner: Learner, balancer: Balancer, rows: Rows, seed: int) -> tuple[Model, np.ndarray]:
    balanced = balancer(rows, seed)
    return _train(learner, balanced), np.bincount(balanced.cells, minlength=balancer.cells)
