"""COSCFair beside an assembly of packaged parts, and parity beside fairlearn's ExponentiatedGradient."""

import argparse
import time
import warnings

import lightgbm
import numpy as np
import pandas as pd
import prince
import skfuzzy
from common import SENSITIVE, features_and_label, header, people, row, seconds, splits
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from imblearn.over_sampling import SMOTE
from parity_table import acs_income, held_out
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import minmax_scale

import evenhand as eh
from evenhand.methods.learners.boosting import settings


def assembly(X, y, sensitive, learner):
    """Strategy 3 from prince, scikit-fuzzy and imbalanced-learn, choosing among 2 to 10 clusters."""
    features, cells = X.drop(columns=sensitive), (2 * X.groupby(sensitive).ngroup() + y).to_numpy()
    numbers = features.select_dtypes("number").columns
    features = features.assign(**dict(zip(numbers, minmax_scale(features[numbers]).T, strict=True)))
    points, tried = prince.FAMD(n_components=3, random_state=0).fit_transform(features).to_numpy(), []
    for count in range(2, 11):
        _, shares, *_, coefficient = skfuzzy.cmeans(points.T, count, 2, error=0.005, maxiter=1000, seed=0)
        tried.append((coefficient + silhouette_score(points, shares.argmax(axis=0)), shares.argmax(axis=0)))
    clusters, wide = max(tried, key=lambda each: each[0])[1], pd.get_dummies(features).to_numpy(float)
    for cluster in np.unique(clusters):
        kept = (clusters == cluster) & (np.bincount(cells[clusters == cluster], minlength=8)[cells] > 5)
        grown, labels = SMOTE(random_state=0).fit_resample(wide[kept], cells[kept])
        clone(learner).fit(grown, labels % 2)


def coscfair():
    data = eh.datasets.load("adult", balanced=True)
    X, y, *_ = next(splits(data.X, data.y, data.sensitive))
    header("COSCFair on balanced Adult", "evenhand, s", "Assembly, s", "Times faster")
    for name, learner in {
        "logistic": LogisticRegression(max_iter=1000),
        "forest": RandomForestClassifier(n_jobs=-1),
    }.items():
        ours = seconds(lambda name=name: eh.COSCFairClassifier(name, sensitive=data.sensitive).fit(X, y), 2)
        theirs = seconds(lambda learner=learner: assembly(X, y, data.sensitive, learner), 1)
        row(name, f"{ours:.3g}", f"{theirs:.3g}", f"{theirs / ours:.1f}")
    model = eh.COSCFairClassifier("boosting", sensitive=SENSITIVE)
    tables = [features_and_label(people(size)) for size in (100_000, 1_000_000)]
    small, large = (seconds(lambda table=table: model.fit(*table), 1) for table in tables)
    print(
        f"\nWith boosting: {small:.3g} s on 100,000 rows and {large:.3g} s on 1M, {large / small:.1f} times as long."
    )


def parity(name, X, y, sensitive, count, bounds):
    """Both use LightGBM with the same settings. fairlearn gets several bounds, to match the held-out ratio."""
    found = {}
    coded = X.drop(columns=sensitive)
    coded = coded.astype(dict.fromkeys(coded.select_dtypes(exclude="number"), "category"))
    for train, labels, test, truth in splits(X, y, sensitive, count):
        start = time.perf_counter()
        model = eh.ParityClassifier(sensitive=sensitive).fit(train, labels)
        taken = time.perf_counter() - start
        found.setdefault("evenhand", []).append(
            [*held_out(test, truth, model.predict(test), sensitive)[:2], taken]
        )
        for bound in bounds:
            learner = lightgbm.LGBMClassifier(verbosity=-1, **settings(len(train)))
            peer = ExponentiatedGradient(learner, DemographicParity(ratio_bound=bound))
            start = time.perf_counter()
            peer.fit(coded.loc[train.index], labels, sensitive_features=train[sensitive])
            taken, decisions = (
                time.perf_counter() - start,
                peer.predict(coded.loc[test.index], random_state=0),
            )
            found.setdefault(f"fairlearn, bound {bound}", []).append(
                [*held_out(test, truth, decisions, sensitive)[:2], taken]
            )
    for who, runs in found.items():
        ratio, accuracy, taken = np.mean(runs, axis=0)
        row(f"{name}, {count} splits", who, ratio, f"{accuracy:.4f}", f"{taken:.3g}")
    booster = lightgbm.Booster(model_str=model.predictor_.root.text)
    shape = {"n_estimators": booster.num_trees(), "num_leaves": 2 * settings(len(train))["num_leaves"] + 1}
    plain = lightgbm.LGBMClassifier(verbosity=-1, **shape).fit(coded, y)
    slower = seconds(lambda: model.predict(X)) / seconds(lambda: plain.predict(coded))
    row(name, f"prediction takes {slower:.2f} times that of plain LightGBM of the same size", "", "", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--acs", metavar="PARQUET", help="ACS Income, as published in dssg/aequitas")
    acs, adult = parser.parse_args().acs, eh.datasets.load("adult")
    warnings.simplefilter("ignore")
    coscfair()
    header("Data", "Method", "Worst ratio", "Accuracy", "Fit, s")
    parity("Adult", adult.X, adult.y, adult.sensitive, 10, (0.95, 0.98))
    if acs:
        parity("ACS Income", *acs_income(acs), 1, (0.97,))
