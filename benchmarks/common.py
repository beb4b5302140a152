"""What the benchmarks share: a timer, Markdown output, splits, and tables that nothing was tuned on."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import StratifiedShuffleSplit

SENSITIVE = ["race", "sex"]


def seconds(work, repeats=3):
    """The best of a few runs, so that the first one's imports do not count."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def splits(X, y, sensitive, count=10):
    """70/30 splits, stratified by subgroup and label: training X and y, then test X and y."""
    cells = 2 * X.groupby(sensitive).ngroup() + y
    for train, test in StratifiedShuffleSplit(count, test_size=0.3, random_state=0).split(X, cells):
        yield X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test]


def people(size, features=10, subgroups=4, seed=0, gap=1.0):
    """Applicants with numbers and categories, a label ``good``, a score ``points`` and a decision ``hired``."""
    rng, races = np.random.default_rng(seed), subgroups // 2
    shares = np.linspace(3, 1, races)
    race, male = rng.choice(races, size, p=shares / shares.sum()), rng.random(size) < 0.6
    rank = race / (races - 1)
    columns = {
        "race": pd.Series([f"race {i}" for i in range(races)]).take(race).array,
        "sex": np.where(male, "M", "F"),
    }
    merit = np.zeros(size)
    for i in range(features):
        values = rng.normal(size=size) + gap * {0: 0.5 * male - 0.5 * rank, 1: rank, 2: 1.0 * male}.get(i, 0)
        merit += values * {0: 1.5, 1: -0.3, 3: 1.0}.get(i, 1 / (i + 2))
        levels = pd.Series([f"level {k}" for k in range(8)])
        columns[f"x{i}"] = (
            levels.take(np.clip(1.5 * values + 4, 0, 7).astype(int)).array if i % 3 == 2 else values.round(3)
        )
    points = (merit + rng.normal(size=size)).round(3)
    good = (rng.random(size) < expit(merit - 0.5)).astype(int)
    return pd.DataFrame({**columns, "good": good, "points": points, "hired": (points > 0.5).astype(int)})


def features_and_label(frame):
    return frame.drop(columns=["good", "points", "hired"]), frame["good"]
