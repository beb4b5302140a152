"""The COSCFair classifier."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from evenhand.errors import InputError, listing, require_choice
from evenhand.methods.base import About, LearnerClassifier
from evenhand.methods.coscfair.balancing import Balancer
from evenhand.methods.coscfair.clustering import by_c_means, by_estimator
from evenhand.methods.coscfair.projection import fit_projection
from evenhand.methods.learners import Learner
from evenhand.methods.settings import Limits, classifier
from evenhand.options import option
from evenhand.parallel import in_parallel
from evenhand.predictor.clusters import ClusterGate, project
from evenhand.predictor.ensembles import FixedGate, Sum, Vote
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.rules import free_name

_LABELS = ("unfavourable", "favourable")
_FIT_ROWS = 50_000  #: a few axes and centres are settled long before this
_ROWS_PER_CLUSTER = 20  #: the automatic choice tries no more clusters than leaves this many each


@classifier
class COSCFairClassifier(LearnerClassifier):
    """Cluster the rows, even out subgroups and labels within each cluster, and let the clusters vote.

    Parameters
    ----------
    {Parameters}
    strategy : {"weighted", "nearest", "single"}, default="weighted"
        Average the clusters' votes by membership, let the likeliest cluster decide, or train one model on
        all the balanced rows.
    n_clusters : int, sequence of int or "auto", default="auto"
        A number, several to choose among, or "auto" for 2 to 10.
    n_components : int or None, default=3
        The dimensions to cluster in. None gives ``clusterer`` the unprojected columns.
    clusterer : estimator, default=None
        Replaces fuzzy c-means: anything with ``fit`` and ``predict``, such as ``KMeans``.
    oversampler : estimator, default=None
        Replaces SMOTE: any oversampler of imbalanced-learn.
    oversample : {"all", "favorable"}, default="all"
        Grow all cells, or only the favourable rows of subgroups with a low label rate.
    max_growth : float, default=3.0
        How many times its size a cluster may become. Weights make up the rest.
    by_subgroup : bool, default=False
        Let only clusters that saw a row's subgroup vote. The model is then not blind.

    Attributes
    ----------
    {Attributes}

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.COSCFairClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.predict(data.X.drop(columns=data.sensitive)).shape
    (5273,)
    """

    about = About("coscfair", "before", "selection ratio", "Hattatoğlu 2021", needs_favorable=False)
    default_learner = "forest"
    _limits: ClassVar[Limits] = {
        "strategy": ("weighted", "nearest", "single"),
        "oversample": ("all", "favorable"),
    }

    strategy: str = "weighted"
    n_clusters: Any = "auto"
    n_components: int | None = 3
    clusterer: Any = None
    oversampler: Any = None
    oversample: str = "all"
    max_growth: float = 3.0
    by_subgroup: bool = False

    @property
    def blind(self) -> bool:
        """Whether ``predict`` works without the sensitive columns."""
        return not self.by_subgroup

    @property
    def needs_favorable(self) -> bool:
        """Whether it matters which class is the favourable one."""
        return self.oversample == "favorable"

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        self._cluster(rows)
        self.clusters_, parts = self._parts(rows)
        learner = self._learner()
        balancer = self._balancer()
        self.sizes_before_ = np.array([balancer.sizes(part) for part in parts])
        if self.strategy == "single":
            balanced = self._balanced(parts)
            self.sizes_after_ = np.array([balancer.sizes(part) for part in balanced])
            root = Sum([_fit_balanced(learner, Rows.join(balanced))], FixedGate([1.0]))
        else:
            members = self._fit_clusters(learner, parts)
            sizes = self.sizes_before_ if self.by_subgroup else None
            root = Vote(
                members, ClusterGate(self.clustering_, self.clusters_, self.strategy == "nearest", sizes)
            )
        self._report(learner, balancer)
        return root

    def _cluster(self, rows: Rows) -> None:
        counts = self._counts(len(rows))
        if min(*counts, self.max_growth, 1 if self.n_components is None else self.n_components) < 1:
            names = ", ".join(map(option, ("n_clusters", "n_components", "max_growth")))
            raise InputError(f"Each of {names} must be at least 1.")
        rng = np.random.default_rng(self.seed_)
        sample = rows.take(rng.permutation(len(rows))[:_FIT_ROWS])
        projection = None if self.n_components is None else fit_projection(sample, self.n_components)
        points = project(projection, sample)
        self.cluster_choice_: list[dict[str, Any]] = []
        if self.clusterer is not None:
            self.clustering_ = by_estimator(self.clusterer, projection, points, self.seed_)
        elif projection is None:
            raise InputError(
                f"Without {option('n_components')}, give {option('clusterer')}, such as k-modes."
            )
        else:
            self.clustering_, self.cluster_choice_ = by_c_means(projection, points, counts, rng, self._warn)

    def _fit_clusters(self, learner: Learner, parts: list[Rows]) -> list[Node]:
        """Side by side if the learner leaves cores idle, or if the caller names a count or a joblib backend."""
        serial = self.n_jobs == -1 and effective_n_jobs(None) == 1 and learner.serial(max(parts, key=len))
        fit = partial(_fit_cluster, learner if serial else replace(learner, n_jobs=1), self._balancer())
        done = in_parallel(
            fit, list(enumerate(parts, self.seed_)), "Fitting clusters", 1 if serial else self.n_jobs
        )
        members, sizes, notes = zip(*done, strict=True)
        self.sizes_after_ = np.array(sizes)
        self._warnings += [note for each in notes for note in each]  # a worker process has its own list
        return list(members)

    def _counts(self, size: int) -> list[int]:
        if isinstance(self.n_clusters, str):
            require_choice("n_clusters", self.n_clusters, ["auto"])
            return list(range(2, int(np.clip(size // _ROWS_PER_CLUSTER, 2, 10)) + 1))
        return np.atleast_1d(self.n_clusters).astype(int).tolist()

    def _balancer(self) -> Balancer:
        return Balancer(2 * len(self.subgroups_), self.needs_favorable, self.max_growth, self.oversampler)

    def _parts(self, rows: Rows) -> tuple[np.ndarray, list[Rows]]:
        """The clusters that are the likeliest for some row, and their rows."""
        likeliest = self.clustering_.memberships(rows).argmax(axis=1)
        clusters = np.unique(likeliest)
        return clusters, [rows.take(likeliest == cluster) for cluster in clusters]

    def _balanced(self, parts: list[Rows]) -> list[Rows]:
        return [self._balancer()(part, seed) for seed, part in enumerate(parts, self.seed_)]

    def _report(self, learner: Learner, balancer: Balancer) -> None:
        empty = np.argwhere(self.sizes_before_ == 0)
        if len(empty):
            named = [
                f"{self.subgroups_.label(cell // 2)}, {_LABELS[cell % 2]}, cluster {cluster + 1}"
                for cluster, cell in empty
            ]
            self.notes_.append(f"{len(empty):,} empty cell(s) could not be oversampled: {listing(named, 3)}.")
        targets = np.array([balancer.targets(sizes) for sizes in self.sizes_before_])
        if not learner.takes_weights and (targets > self.sizes_after_).any():
            self._warn("The learner takes no weights, so max_growth left the cells uneven; raise it.")

    def memberships(self, X: Any) -> np.ndarray:
        """Place rows among the clusters.

        Parameters
        ----------
        X : table, path or array
            The rows.

        Returns
        -------
        numpy.ndarray
            Each row's share in each cluster.
        """
        return self.clustering_.memberships(self.encode(X))

    def balanced_table(self, X: Any, y: Any) -> pd.DataFrame:
        """Give the balanced training set. The model does not keep it.

        Parameters
        ----------
        X : table, path or array
            The rows that ``fit`` was given.
        y : array-like
            Their labels.

        Returns
        -------
        pandas.DataFrame
            The features and the subgroup, then ``label``, ``weight``, ``cluster`` and ``synthetic``.
        """
        parts = self._parts(self.encode(X, y))[1]
        balanced = self._balanced(parts)
        synthetic = [np.arange(len(grown)) >= len(part) for grown, part in zip(balanced, parts, strict=True)]
        rows = Rows.join(balanced)
        groups = pd.DataFrame([self.subgroups_.describe(code) for code in range(len(self.subgroups_))])
        table = rows.encoder.decode(rows.features).join(groups.take(rows.groups).reset_index(drop=True))
        added = {
            "label": self._labels_for(rows.y),
            "weight": rows.weights,
            "cluster": np.repeat(np.arange(len(parts)) + 1, [len(grown) for grown in balanced]),
            "synthetic": np.concatenate(synthetic),
        }
        return table.assign(**{free_name(name, table.columns): column for name, column in added.items()})

    @property
    def n_clusters_(self) -> int:
        """How many clusters are the likeliest for some training row."""
        return len(self.clusters_)

    @property
    def explained_variance_ratio_(self) -> np.ndarray:
        """The share of the variance on each axis of the projection."""
        return np.empty(0) if self.clustering_.projection is None else self.clustering_.projection.explained

    @property
    def cells_(self) -> pd.DataFrame:
        """The number of rows in each cell of each cluster, before and after oversampling."""
        return pd.DataFrame(self.details()["cells"])

    def _details(self) -> dict[str, Any]:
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
        return {
            "clusters": self.n_clusters_,
            "explained_variance": self.explained_variance_ratio_,
            "cluster_choice": self.cluster_choice_,
            "cells": cells,
        }


def _fit_balanced(learner: Learner, rows: Rows) -> Node:
    return learner.fit(rows if learner.takes_weights else rows.replace(weight=None))


def _fit_cluster(
    learner: Learner, balancer: Balancer, job: tuple[int, Rows]
) -> tuple[Node, np.ndarray, list[str]]:
    seed, rows = job
    balanced = balancer(rows, seed)
    return _fit_balanced(learner, balanced), balancer.sizes(balanced), learner.notes
