"""Generated tables that several test files use."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SENSITIVE = ["race", "sex"]


def applicants(size=1200, seed=0):
    """People whose skill, and so whose label, is lower in some subgroups. District is a proxy for race."""
    rng = np.random.default_rng(seed)
    race, male = rng.choice(3, size, p=[0.5, 0.3, 0.2]), rng.random(size) < 0.55
    skill = rng.normal(size=size) - 0.5 * race + 0.4 * male
    years = rng.poisson(5 + 2 * male)
    X = pd.DataFrame(
        {
            "race": np.array(["white", "black", "asian"])[race],
            "sex": np.where(male, "M", "F"),
            "skill": skill.round(2),
            "years": years,
            "test": np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size).round(2)),
            "district": np.array(["north", "south", "east"])[
                np.where(rng.random(size) < 0.6, race, rng.choice(3, size))
            ],
            "role": rng.choice(["clerk", "engineer", "driver"], size),
        }
    )
    chance = expit(0.3 + 1.4 * skill + 0.1 * (years - 6) + X["test"].fillna(0))
    return X, (rng.random(size) < chance).to_numpy().astype(int)


def decisions(size=3000, seed=0):
    """A decision log with every kind of column that an audit reads, and gaps in most."""
    rng = np.random.default_rng(seed)
    X, y = applicants(size, seed)

    def gaps(values):
        return pd.Series(values).where(rng.random(size) > 0.03)

    points = (X["skill"] + rng.normal(size=size)).round(3)
    return pd.DataFrame(
        {
            "race": gaps(X["race"]),
            "sex": X["sex"],
            "age.years": gaps(rng.integers(18, 70, size)),
            "role": gaps(X["role"]),
            "points": gaps(points),
            "hired": gaps(np.where(points > 0, "Yes", "No")),
            "good": gaps(y),
            "weight": rng.integers(1, 9, size) / 4,
        }
    )


def summed(counts, column="group"):
    """A table for ``count="n"`` and ``decision="hired=yes"``, from {group: (selected, people)}."""
    rows = [(g, hired, n) for g, (k, size) in counts.items() for hired, n in (("yes", k), ("no", size - k))]
    return pd.DataFrame(rows, columns=[column, "hired", "n"])


def by_name(result, table=0):
    """One table's groups by their values."""
    groups = result.to_dict()["tables"][table]["groups"]
    return {" ".join(map(str, group["group"].values())): group for group in groups}


def leaves(value, path=""):
    """Nested data as one flat dict, which ``pytest.approx`` can compare."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {inner: leaf for name, item in items for inner, leaf in leaves(item, f"{path}/{name}").items()}


def own_pipeline():
    """A caller's model that picks its columns by name."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((numbers, ["skill", "years", "test"]), (OneHotEncoder(), ["district"]))
    return make_pipeline(columns, LogisticRegression())
