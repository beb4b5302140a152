"""Each method beside its AIF360 or fairlearn version: held-out results, and how much faster ours is.

Both sides get the same raw rows and the same logistic regression, and the time covers encoding, fitting
and predicting. There is one two-valued attribute, because AIF360 takes no more. The post-processors work
over one model that was fitted beforehand on other rows.

    python benchmarks/method_peers.py [--cpu] [METHOD ...]
"""

import argparse
import logging
import os
import resource
import sys
import time
import warnings
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evenhand as eh
from evenhand.measures.rates import Tally
from evenhand.methods.registry import make_method, method_class

logging.disable(logging.WARNING)  # AIF360 lists its missing extras on import
from aif360.algorithms import inprocessing, postprocessing, preprocessing  # noqa: E402
from aif360.datasets import BinaryLabelDataset  # noqa: E402
from fairlearn.postprocessing import ThresholdOptimizer  # noqa: E402
from fairlearn.reductions import DemographicParity, ExponentiatedGradient  # noqa: E402

SIDES = {"unprivileged_groups": [{"group": 0}], "privileged_groups": [{"group": 1}]}


def learner():
    return LogisticRegression(max_iter=1000)


def encoder(drop=None):
    numbers = make_column_selector(r"^(?!group$)", dtype_include="number")
    return make_column_transformer(
        (StandardScaler(), numbers),
        (
            OneHotEncoder(drop=drop, handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )


@dataclass
class Split:
    X: pd.DataFrame
    new: pd.DataFrame
    y: pd.Series
    truth: pd.Series

    @classmethod
    def of(cls, name, attribute, most):
        data = eh.datasets.load(name)
        X = data.X.drop(columns=data.sensitive).assign(
            group=1 * (data.X[attribute] == data.privileged[attribute])
        )
        split = cls(
            *train_test_split(X, data.y, test_size=0.3, random_state=0, stratify=2 * X.group + data.y)
        )
        return cls(split.X[:most], split.new, split.y[:most], split.truth)

    @cached_property
    def model(self):
        return make_pipeline(encoder(), learner()).fit(self.X[::2].drop(columns="group"), self.y[::2])

    @property
    def unseen(self):
        return self.X[1::2], self.y[1::2]

    def matrices(self, drop=None):
        fitted = encoder(drop).fit(self.X)
        return fitted.transform(self.X), fitted.transform(self.new)

    def tables(self, drop=None):
        """Training and new rows as AIF360 wants them, with the group as the last feature."""
        return [
            table(*parts)
            for parts in zip(self.matrices(drop), (self.X, self.new), (self.y, self.truth), strict=True)
        ]

    def scored(self):
        """The labels and the fitted model's scores of its unseen rows, then its scores of the new rows."""
        found = [table(np.empty((len(self.unseen[1]), 0)), *self.unseen)]
        for X in (self.unseen[0], self.new):
            scores = self.model.predict_proba(X)[:, 1]
            found.append(table(np.empty((len(X), 0)), X, scores >= 0.5))
            found[-1].scores = scores[:, None]
        return found


def table(features, X, y):
    frame = pd.DataFrame(features).assign(group=X.group.to_numpy(), label=np.asarray(y, dtype=float))
    return BinaryLabelDataset(df=frame, label_names=["label"], protected_attribute_names=["group"])


def reweighing(split):
    train, new = split.tables()
    weights = preprocessing.Reweighing(**SIDES).fit_transform(train).instance_weights
    return learner().fit(train.features[:, :-1], split.y, weights).predict(new.features[:, :-1])


def repair(split):
    train, new = (preprocessing.DisparateImpactRemover().fit_transform(part) for part in split.tables())
    return learner().fit(train.features[:, :-1], split.y).predict(new.features[:, :-1])


def lfr(split, blind=False):
    train, new = split.tables()
    if blind:
        train.features, new.features = train.features[:, :-1], new.features[:, :-1]
    return preprocessing.LFR(**SIDES, Az=2.0, seed=0).fit(train).transform(new).labels


def prejudice_remover(split):
    train, new = split.tables()
    return inprocessing.PrejudiceRemover(eta=25).fit(train).predict(new).labels


def meta_fair(split):
    """AIF360 fits one Gaussian to the features and the group, and fails if any column follows from others."""
    train, new = split.tables("first")
    varied = np.flatnonzero(train.features[:, :-1].std(axis=0))
    train.features, new.features = train.features[:, varied], new.features[:, varied]
    return inprocessing.MetaFairClassifier(type="sr", seed=0).fit(train).predict(new).labels


def after_training(make):
    def run(split):
        labels, scores, new = split.scored()
        return make().fit(labels, scores).predict(new).labels

    return run


def reduction(split):
    train, new = split.matrices()
    peer = ExponentiatedGradient(learner(), DemographicParity(ratio_bound=0.8**0.5, ratio_bound_slack=0))
    return peer.fit(train, split.y, sensitive_features=split.X.group).predict(new, random_state=0)


def threshold_optimizer(split):
    peer = ThresholdOptimizer(estimator=split.model, constraints="equalized_odds", prefit=True)
    peer.fit(*split.unseen, sensitive_features=split.unseen[0].group)
    return peer.predict(split.new, sensitive_features=split.new.group, random_state=0)


#: Our method, the peer, its run, our settings that match its own, and the most training rows.
PAIRS = [
    ("reweighing", "AIF360", reweighing, {}, None),
    ("repair", "AIF360", repair, {}, 5_000),
    ("lfr", "AIF360, blind", partial(lfr, blind=True), {}, 4_000),
    ("lfr", "AIF360, seeing the group", lfr, {}, 4_000),
    ("prejudice-remover", "AIF360", prejudice_remover, {}, 4_000),
    (
        "meta-fair",
        "AIF360",
        meta_fair,
        {},
        4_000,
    ),
    ("reduction", "fairlearn", reduction, {}, None),
    (
        "reject-option",
        "AIF360",
        after_training(lambda: postprocessing.RejectOptionClassification(**SIDES)),
        {"target": 0.9},
        8_000,
    ),
    ("equalized-odds", "fairlearn", threshold_optimizer, {}, None),
    (
        "equalized-odds",
        "AIF360",
        after_training(lambda: postprocessing.EqOddsPostprocessing(**SIDES, seed=0)),
        {},
        None,
    ),
    (
        "calibrated-odds",
        "AIF360",
        after_training(
            lambda: postprocessing.CalibratedEqOddsPostprocessing(**SIDES, cost_constraint="fnr", seed=0)
        ),
        {},
        None,
    ),
]


def ours(split, name, settings):
    after = method_class(name).about.takes_fitted
    method = make_method(
        name, estimator=FrozenEstimator(split.model) if after else learner(), sensitive="group", **settings
    )
    return method.fit(*(split.unseen if after else (split.X, split.y))).predict(split.new)


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(clock, run, split, *arguments):
    """The held-out ratio, odds gap and accuracy, and the best time of the runs that fit in a second."""
    times = []
    while sum(times) < 1 and len(times) < 5:
        start = clock()
        decisions = np.ravel(run(split, *arguments))
        times.append(clock() - start)
    tally = Tally.of(split.new.group.to_numpy(), 2, decisions, split.truth)
    selected, gap = tally.rate("selection_rate"), max(np.ptp(tally.rate(rate)) for rate in ("tpr", "fpr"))
    return f"{selected.min() / selected.max():.2f} / {gap:.2f} / {tally.performance()['accuracy']:.3f}", min(
        times
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--cpu", action="store_true", help="measure processor time, not the clock")
    options = parser.parse_args()
    clock = cpu_time if options.cpu else time.perf_counter
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    # AIF360's prejudice remover starts "python", which must be this one.
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    print("| Method | Peer | Data, rows | Our ratio / odds gap / accuracy | Peer's | Peer's time / ours |")
    print("|---|---|---|---|---|---|")
    for name, peer, run, settings, most in PAIRS:
        for data, attribute in (("compas", "race"), ("adult", "sex")):
            if name in options.methods or not options.methods:
                split = Split.of(data, attribute, most)
                split.model.predict(split.new[:1])  # fitted before either clock starts
                own, own_time = measure(clock, ours, split, name, settings)
                other, other_time = measure(clock, run, split)
                cells = [name, peer, f"{data}, {len(split.X):,}", own, other, f"{other_time / own_time:.1f}×"]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
