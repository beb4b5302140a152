import numpy as np
import pandas as pd
import pytest

import evenhand as eh

AWKWARD_NAMES = [
    "<script>alert(1)</script><img src=x onerror=alert(1)>",
    "$\\frac{ and $",
    "[bold red]a[/] [link=x]",
    "=1+1",
    "a|b *c* [d](e) `f` www.g.h",
    "\x1b[2Jwiped\x07",
    "_under",
    "東京" * 40,
]


@pytest.fixture(scope="session")
def hires():
    """Women 30 of 100, men 60 of 100, five people of another sex with none hired, and seven unknown."""
    rows = [
        ("F", "yes", 30),
        ("F", "no", 70),
        ("M", "yes", 60),
        ("M", "no", 40),
        ("X", "no", 5),
        (None, "no", 7),
    ]
    return eh.audit(pd.DataFrame(rows, columns=["sex", "hired", "n"]), "sex", "hired=yes", count="n")


@pytest.fixture(scope="session")
def people():
    rng = np.random.default_rng(0)
    size = 900
    race = rng.choice(["Asian", "Black", "White"], size)
    points = (rng.normal(60, 12, size) - 8 * (race == "Black")).round(1)
    return pd.DataFrame(
        {
            "person": [f"person-{number}" for number in range(size)],
            "race": race,
            "sex": rng.choice(["F", "M"], size),
            "job": rng.choice(["clerk", "driver"], size),
            "points": points,
            "risk": 100 - points,
            "good": (points + rng.normal(0, 10, size) > 55).astype(int),
            "weight": rng.uniform(0.5, 2, size),
        }
    )


@pytest.fixture(scope="session")
def full(people):
    return eh.audit(people, ["race", "sex"], "points>=60", label="good=1", score="points:high", strata="job")


@pytest.fixture(scope="session")
def awkward(people):
    column = "</script><b>$x$"
    frame = people.assign(**{column: np.resize(AWKWARD_NAMES, len(people)), "<i>$p$": people["points"]})
    return eh.audit(frame, [column, "sex"], "points>=60", label="good=1", score="<i>$p$:high")


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD_NAMES


@pytest.fixture(scope="session")
def task(people):
    return {"X": people[["race", "sex", "job", "points"]], "y": people["good"], "sensitive": ["race", "sex"]}


@pytest.fixture(scope="session")
def fitted(task):
    return eh.fit(**task, estimator="logistic")


@pytest.fixture(scope="session")
def compared(task):
    return eh.compare(
        **task, methods=["reweighing", "reject-option"], estimator="logistic", repeats=2, n_jobs=1
    )


@pytest.fixture(scope="session")
def examined(task):
    return eh.examine(task["X"].assign(good=task["y"]), task["sensitive"], label="good=1")
