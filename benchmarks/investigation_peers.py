"""Time consistency, LIME, examine and exact reasons, beside AIF360 and the lime package.

Prints a Markdown table. Needs the ``bench`` extra.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import pandas as pd
from common import seconds

import evenhand as eh


def line(task, ours, peer="", theirs=None):
    compared = "| | |" if theirs is None else f"| {peer} | {theirs:.3g} s | {theirs / ours:,.1f}×"
    print(f"| {task} | {ours:.3g} s {compared} |", flush=True)


def enlarged(X, size):
    """Rows drawn from Adult, with noise on two numbers so that no two are alike."""
    rng = np.random.default_rng(0)
    rows = X.sample(size, replace=True, random_state=0).reset_index(drop=True)
    return rows.assign(**{name: rows[name] + rng.normal(0, 2, size) for name in ("age", "hours-per-week")})


def aif360_consistency(data):
    """AIF360's measure on the same points: numbers from 0 to 1, and categories one-hot."""
    from aif360.sklearn.metrics import consistency_score

    wide = pd.get_dummies(data.X.drop(columns=data.sensitive)).astype(float)
    wide = (wide - wide.min()) / (wide.max() - wide.min())
    return seconds(lambda: consistency_score(wide, data.y, n_neighbors=5), 1)


def consistency(data, model, skip_peer):
    ours = seconds(lambda: eh.consistency(data.X, data.y, sensitive=data.sensitive, include_self=True))
    line("Consistency, Adult", ours, "AIF360", None if skip_peer else aif360_consistency(data))
    for size in (100_000, 1_000_000):
        X = enlarged(data.X, size)
        decisions, start = model.predict(X), time.perf_counter()
        value, low, high = eh.consistency(X, decisions, sensitive=data.sensitive)
        line(
            f"Consistency, {size:,} rows: {value:.3f} ({low:.3f} to {high:.3f})", time.perf_counter() - start
        )


def lime(data, name, model, samples, count=20):
    """Both tools explain the same rows of one model. The peer is spared the encoding of its samples."""
    from lime.lime_tabular import LimeTabularExplainer

    rows, X = model.encode(data.X), data.X[:count]
    categories = np.flatnonzero(rows.encoder.is_category).tolist()
    peer = LimeTabularExplainer(rows.features, categorical_features=categories, random_state=0)

    def chances(features):
        score = model.score_rows(rows.replace(features=features))
        return np.column_stack([1 - score, score])

    theirs = seconds(
        lambda: [peer.explain_instance(row, chances, num_samples=samples) for row in rows.features[:count]], 1
    )
    for how, work in {
        f"in a batch of {count}": lambda: eh.explain(model, X, samples=samples),
        "one call each": lambda: [eh.explain(model, X[i : i + 1], samples=samples) for i in range(count)],
    }.items():
        line(
            f"LIME per row, {name}, {samples:,} samples, {how}",
            seconds(work, 2) / count,
            "lime",
            theirs / count,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-aif360", action="store_true", help="leave out the slowest peer")
    skip_peer = parser.parse_args().skip_aif360
    data = eh.datasets.load("adult")
    model = eh.UnmitigatedClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    print("| Task | evenhand | Peer | Peer's time | Times faster |\n|---|---|---|---|---|")
    consistency(data, model, skip_peer)
    for learner in ("logistic", "forest"):
        ensemble = eh.COSCFairClassifier(learner, sensitive=data.sensitive).fit(
            data.X[:10_000], data.y[:10_000]
        )
        lime(data, f"COSCFair with {learner}", ensemble, 5_000)
    frame = data.frame.assign(decision=model.predict(data.X))
    line(
        "examine, Adult",
        seconds(lambda: eh.examine(frame, data.sensitive, "decision=1", label=data.label), 1),
    )
    X = enlarged(data.X, 100_000)
    line("Exact reasons, boosting, 100,000 different rows", seconds(lambda: eh.explain(model, X), 1))
    parity = eh.ParityClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    line("Exact reasons, parity, 100,000 different rows", seconds(lambda: eh.explain(parity, X), 1))


if __name__ == "__main__":
    main()
