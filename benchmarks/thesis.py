"""The three experiments of Hattatoğlu (2021), tables 5.2 to 5.13, as means over ten 70/30 splits.

Figures in brackets are the thesis's.
"""

import itertools
import warnings

import numpy as np
import pandas as pd
from common import header, row, splits
from joblib import Parallel, delayed

import evenhand as eh
from evenhand.methods.registry import make_method

DATA = {"german": {}, "adult": {"balanced": True}, "compas": {}}
LEARNERS = ("logistic", "forest", "boosting")
TECHNIQUES = {
    "with the attributes": ("none", {"use_sensitive": True}),
    "without them": ("none", {}),
    **{
        f"strategy {i}": ("coscfair", {"strategy": s})
        for i, s in enumerate(("single", "nearest", "weighted"), 1)
    },
    "strategy 3, favourable only": ("coscfair", {"oversample": "favorable"}),
}
PAIR = ("average_odds_difference", "impact_ratio", "parity_difference", "predictive_parity_difference")
TITLES = ("AEO", "DI", "DP", "PP", "Consistency", "Accuracy", "Balanced", "F1")
SUBGROUPS = [(0, 0), (1, 0), (0, 1), (1, 1)]  #: 1 is the privileged value of each attribute
PAIRS = list(itertools.combinations(range(4), 2))
#: DI and accuracy in tables 5.3 to 5.5, for no mitigation and strategies 1 to 3.
STRATEGIES = {
    ("german", "logistic"): "0.631/0.759 0.768/0.701 0.833/0.698 0.897/0.685",
    ("german", "forest"): "0.811/0.756 0.899/0.749 0.954/0.744 0.911/0.749",
    ("german", "boosting"): "0.793/0.757 0.881/0.738 0.956/0.727 0.972/0.731",
    ("adult", "logistic"): "0.248/0.816 0.436/0.771 0.438/0.768 0.441/0.769",
    ("adult", "forest"): "0.281/0.805 0.350/0.790 0.368/0.791 0.370/0.794",
    ("adult", "boosting"): "0.313/0.813 0.403/0.795 0.386/0.794 0.385/0.795",
    ("compas", "logistic"): "0.429/0.677 0.621/0.644 0.623/0.621 0.613/0.623",
    ("compas", "forest"): "0.659/0.627 0.719/0.626 0.712/0.627 0.712/0.627",
    ("compas", "boosting"): "0.532/0.679 0.627/0.646 0.650/0.635 0.646/0.636",
}
#: DI and accuracy in table 5.13, on German, Adult and COMPAS.
BASELINES = {
    "lfr": "0.764/0.650 0.463/0.720 0.641/0.647",
    "adversarial": "0.570/0.683 0.088/0.794 0.420/0.664",
    "calibrated-odds": "0.740/0.524 0.784/0.755 0.412/0.558",
}
#: DI in tables 5.6 and 5.8 to 5.12, in the order of ``PAIRS``.
PAIRWISE = {
    ("german", "forest"): "0.95 1.06 0.91 1.20 0.97 0.89",
    ("german", "logistic"): "0.88 0.97 0.90 1.12 0.95 0.87",
    ("german", "boosting"): "0.99 1.03 0.97 1.04 0.98 0.96",
    ("adult", "boosting"): "0.66 0.46 0.38 0.70 0.59 0.84",
    ("compas", "forest"): "0.77 0.85 0.71 1.10 0.93 0.84",
    ("compas", "boosting"): "0.69 0.81 0.65 1.17 0.93 0.80",
}


def measure(data, X, y, decisions):
    """The eight measures for each pair of subgroups, and each subgroup's share of rows and of approvals."""
    coded = pd.DataFrame({name: 1 * (X[name] == value) for name, value in data.privileged.items()})
    result = eh.audit(
        coded.assign(decision=decisions, label=y), data.sensitive, "decision=1", label="label=1"
    )
    groups = [dict(zip(data.sensitive, values, strict=True)) for values in SUBGROUPS]
    shared = [eh.consistency(X, decisions, sensitive=data.sensitive, include_self=True).value]
    shared += [result.overall[name] for name in ("accuracy", "balanced_accuracy", "f1")]
    pairs = [[*map(result.pair(groups[a], groups[b]).get, PAIR), *shared] for a, b in PAIRS]
    inside = [(coded == values).all(axis=1).to_numpy() for values in SUBGROUPS]
    return np.array(pairs, dtype=float), np.array(
        [[mask.mean(), (mask * decisions).mean()] for mask in inside]
    )


def on_split(data, method, settings, seed, train, labels, test, truth):
    with warnings.catch_warnings(action="ignore", category=eh.EvenhandWarning):
        model = make_method(method, sensitive=data.sensitive, random_state=seed, **settings).fit(
            train, labels
        )
    return measure(data, test, truth, model.predict(test))


def experiment(data, method, **settings):
    parts = enumerate(splits(data.X, data.y, data.sensitive))
    runs = Parallel(-1)(delayed(on_split)(data, method, settings, seed, *split) for seed, split in parts)
    return [np.nanmean(part, axis=0) for part in zip(*runs, strict=True)]


def line(names, figures, published=""):
    cells = [f"{figure:.3f}" for figure in figures]
    for position, figure in zip((1, 5), filter(None, published.split("/")), strict=False):
        cells[position] += f" ({figure})"
    row(*names, *cells)


def shares(title, found):
    header(title, *(f"{values}: all, favourable" for values in SUBGROUPS))
    for name, table in found.items():
        row(name, *(f"{everyone:.3f}, {favoured:.3f}" for everyone, favoured in table))


def main():
    sets, extremes, results = (
        {name: eh.datasets.load(name, **how) for name, how in DATA.items()},
        PAIRS.index((0, 3)),
        {},
    )
    shares(
        "Table 5.2",
        {name: measure(data, data.X, data.y, data.y.to_numpy())[1] for name, data in sets.items()},
    )
    for number, (name, data) in enumerate(sets.items(), 3):
        header(f"Table 5.{number}: {name}", "Technique", *TITLES)
        for learner in LEARNERS:
            first, *rest = STRATEGIES[name, learner].split()
            for (technique, (method, settings)), published in zip(
                TECHNIQUES.items(), [first, "", *rest, ""], strict=True
            ):
                results[name, learner, technique] = experiment(data, method, estimator=learner, **settings)
                line((learner, technique), results[name, learner, technique][0][extremes], published)
    shares("Table 5.7", {t: results["german", "forest", t][1] for t in ("with the attributes", "strategy 3")})
    header("Tables 5.6 and 5.8 to 5.12", "Pair", *TITLES[:4])
    for (name, learner), published in PAIRWISE.items():
        for (a, b), figures, ratio in zip(
            PAIRS, results[name, learner, "strategy 3"][0], published.split(), strict=True
        ):
            line((f"{name}, {learner}", f"{SUBGROUPS[a]} to {SUBGROUPS[b]}"), figures[:4], ratio)
    header("Table 5.13", "Technique", *TITLES)
    for position, name in enumerate(DATA):
        data = eh.datasets.load(name)
        line(
            (name, "the labels"),
            measure(data, data.X, data.y, data.y.to_numpy())[0][extremes],
            ("0.748", "0.235", "0.688")[position],
        )
        for method, published in BASELINES.items():
            line(
                (name, method),
                experiment(data, method, estimator="logistic")[0][extremes],
                published.split()[position],
            )


if __name__ == "__main__":
    main()
