"""The tables of docs/methods.md: what each method is, and how it fares on the three data sets.

python benchmarks/method_table.py [--splits 10] [METHOD ...]
"""

import argparse
import warnings

import numpy as np
from joblib import Parallel, delayed

import evenhand as eh
from evenhand.methods.randomised import expected_tally, summary
from evenhand.methods.registry import METHODS, make_method, method_class
from evenhand.predictor.rows import hold_out

DATA = ("german", "compas", "adult")
#: Rows shown below a method's default one.
VARIANTS = {
    "none": [{"estimator": "logistic"}],
    "optimized": [{"randomize": True}],
    "adversarial": [{"constraint": "equalized-odds"}],
    "reduction": [{"randomize": True}, {"constraint": "equalized-odds"}],
    "equalized-odds": [{"randomize": True}],
    "calibrated-odds": [{"randomize": True}],
}


def held_out(name, settings, data, seed):
    """Worst ratio, equalized odds gap, accuracy, share approved and generalised false negative gap."""
    cells = data.X.assign(label=data.y).groupby([*data.sensitive, "label"]).ngroup().to_numpy()
    test = hold_out(cells, 0.3, np.random.default_rng(seed))
    method = make_method(
        name, **{"estimator": "boosting", **settings}, sensitive=data.sensitive, random_state=seed
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", eh.EvenhandWarning)
        method.fit(data.X[~test], data.y[~test])
    rows, size = method.encode(data.X[test], data.y[test]), len(method.subgroups_)
    scores = method.score_rows(rows)
    found = summary(method.subgroups_, rows.tally(scores >= 0.5, size))
    cost_gap = np.ptp(expected_tally(rows, scores, size).rate("fnr"))
    figures = (
        found["worst_ratio"],
        found["equalized_odds_gap"],
        found["accuracy"],
        np.mean(scores >= 0.5),
        cost_gap,
    )
    return np.array(figures, dtype=float)


def print_table(header, lines):
    for cells in (header, ["---"] * len(header), *lines):
        print(f"| {' | '.join(cells)} |")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    kinds = {name: method_class(name) for name in options.methods}
    print_table(
        ["Method", "Class", "Stage", "Aim", "Blind", "Paper"],
        [
            [f"`{name}`", f"`{kind.__name__}`", a.stage, a.aim, "yes" if a.blind else "no", a.paper]
            for name, kind in kinds.items()
            for a in [kind.about]
        ],
    )

    tables, results, costs = [eh.datasets.load(name) for name in DATA], [], []
    with Parallel(options.jobs) as parallel:
        for name in options.methods:
            for settings in [{}, *VARIANTS.get(name, [])]:
                runs = np.array(
                    [
                        parallel(
                            delayed(held_out)(name, settings, data, seed) for seed in range(options.splits)
                        )
                        for data in tables
                    ]
                )
                label = " ".join([f"`{name}`", *(f"`{key}={value!r}`" for key, value in settings.items())])
                one_class = np.isin(runs[..., 3], (0, 1)).sum(axis=1)
                cells = [
                    "{:.2f} / {:.2f} / {:.3f} / {:.0%}".format(*mean) + f" (one class {count}×)" * bool(count)
                    for mean, count in zip(runs.mean(axis=1), one_class, strict=True)
                ]
                results.append([label, *cells])
                if name in ("none", "calibrated-odds") and "estimator" not in settings:
                    costs.append([label, *(f"{gap:.3f}" for gap in runs[..., 4].mean(axis=1))])
    print_table(["Worst ratio / odds gap / accuracy / approved", "German", "COMPAS", "Adult"], results)
    print_table(["Gap in the generalised false negative rate", "German", "COMPAS", "Adult"], costs)


if __name__ == "__main__":
    main()
