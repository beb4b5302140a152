"""Small made-up tables with a known bias, and measures of them that do not go through evenhand."""

import numpy as np
import pandas as pd


def biased(size=3000, shifts=(0.0, -0.7, -1.4), seed=0):
    """Groups whose "proxy" is shifted, and a label that depends on it and on two unbiased columns."""
    rng = np.random.default_rng(seed)
    group = rng.integers(len(shifts), size=size)
    X = pd.DataFrame(
        {
            "group": np.array(list("abcdefgh"))[group],
            "proxy": rng.normal(np.array(shifts)[group], 0.7),
            "merit": rng.normal(size=size),
            "kind": rng.choice(["x", "y", "z"], size),
        }
    )
    odds = 1.5 * X.proxy + 2 * X.merit + 0.5 * (X.kind == "x") - 1.5 * np.array(shifts).mean()
    return X, (odds + rng.logistic(size=size) > 0).astype(int).to_numpy()


def rates(groups, values):
    return pd.Series(np.asarray(values, dtype=float)).groupby(np.asarray(groups)).mean()


def worst_ratio(groups, decisions):
    found = rates(groups, decisions)
    return found.min() / found.max()


def odds_gap(groups, y, decisions):
    return max(np.ptp(rates(groups[y == label], decisions[y == label])) for label in (0, 1))


def numerical_gradient(function, point, step=1e-6):
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + nudge) - function(point - nudge)) / (2 * step) for nudge in nudges]
    return np.reshape(slopes, point.shape)
