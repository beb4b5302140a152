"""ParityClassifier with default settings: on held-out rows, and on populations whose rates are known."""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import SENSITIVE, features_and_label, header, people, row, splits

import evenhand as eh


def acs_income(path):
    X = pd.read_parquet(path)
    y = X.pop("PINCP")
    return X.astype(dict.fromkeys(X.columns.drop(["AGEP", "WKHP", "SCHL"]), "category")), y, ["RAC1P", "SEX"]


def held_out(X, y, decisions, sensitive):
    """The worst ratio over the subgroups, accuracy, the share approved, and whether a subgroup fails."""
    data = eh.audit(
        X[sensitive].assign(decision=decisions, label=y), sensitive, "decision=1", label="label=1"
    ).to_dict()
    subgroups, overall = data["tables"][-1], data["overall"]
    return subgroups["worst_ratio"], overall["accuracy"], overall["approved"], subgroups["verdict"] == "fails"


def on_splits(name, X, y, sensitive):
    runs = [
        [
            held_out(test, truth, method(sensitive=sensitive).fit(train, labels).predict(test), sensitive)
            for method in (eh.UnmitigatedClassifier, eh.ParityClassifier)
        ]
        for train, labels, test, truth in splits(X, y, sensitive)
    ]
    means = np.mean(runs, axis=0)
    row(
        name,
        *(f"{ratio:.3f} / {accuracy:.3f} / {approved:.0%}" for ratio, accuracy, approved, _ in means),
        f"{10 * means[1, 3]:.0f} of 10",
    )


def on_population(size, subgroups, confidence, runs=40):
    """The population is 200,000 fresh rows, whose own noise can only count against the method."""
    population, ratios = people(200_000, 6, subgroups, seed=999), []
    for seed in range(runs):
        model = eh.ParityClassifier(sensitive=SENSITIVE, confidence=confidence, random_state=seed)
        model.fit(*features_and_label(people(size, 6, subgroups, seed)))
        rates = population.assign(decision=model.predict(population)).groupby(SENSITIVE)["decision"].mean()
        ratios.append(rates.min() / rates.max())
    row(f"{size:,}", subgroups, confidence, f"{(np.array(ratios) >= 0.8).sum()} of {runs}", np.mean(ratios))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--acs", metavar="PARQUET", help="ACS Income, as published in dssg/aequitas")
    acs = parser.parse_args().acs
    warnings.simplefilter("ignore", eh.EvenhandWarning)
    header("Worst ratio / accuracy / approved", "Unmitigated", "Parity", "Splits where a subgroup fails")
    for name, balanced in (("german", False), ("compas", False), ("adult", True), ("adult", False)):
        data = eh.datasets.load(name, balanced=balanced)
        on_splits(name + ", balanced" * balanced, data.X, data.y, data.sensitive)
    if acs:
        on_splits("ACS Income", *acs_income(acs))
    header("Training rows", "Subgroups", "Confidence", "Target holds", "Mean true ratio")
    for case in ((2_000, 4, 0.8), (2_000, 4, 0.95), (10_000, 8, 0.8), (30_000, 4, 0.8)):
        on_population(*case)
