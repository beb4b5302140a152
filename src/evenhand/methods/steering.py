"""What the published methods share once their two groups become any number of subgroups."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.errors import InputError
from evenhand.groups import Subgroups
from evenhand.measures.rates import Tally
from evenhand.measures.verdicts import sizeable
from evenhand.methods.base import FairClassifier
from evenhand.methods.learners import Learner, Model
from evenhand.predictor.rows import Rows, deal, hold_out
from evenhand.results import jsonable

MAX_STEERED = 64  #: for the solvers whose work grows with rows × subgroups


def measurable(
    subgroups: Subgroups, tally: Tally, rate: str = "selection_rate", everyone: float | None = None
) -> np.ndarray:
    """The known subgroups with enough rows to measure a rate, as an audit picks them."""
    known = np.flatnonzero(subgroups.known)
    return known[sizeable(tally[known].share(rate), everyone)]


def steered(
    method: FairClassifier, rows: Rows, rate: str = "selection_rate", most: int | None = MAX_STEERED
) -> np.ndarray:
    """The subgroups that a method constrains. To constrain a tiny one would be to fit its noise."""
    tally = rows.tally(rows.y, len(method.subgroups_))
    groups = measurable(method.subgroups_, tally, rate)
    largest = np.sort(groups[np.argsort(-tally.people[groups].sum(axis=1), kind="stable")[:most]])
    if left := int(method.subgroups_.known.sum()) - len(largest):
        note = f"The smallest {left:,} subgroup(s) took part in training, but were not evened out."
        method.notes_ += [note] * (note not in method.notes_)
    return largest


def positions(groups: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each row's position among the sorted ``chosen`` subgroups, or their number if it is in none."""
    return np.where(np.isin(groups, chosen), np.searchsorted(chosen, groups), len(chosen))


def averager(groups: np.ndarray, chosen: np.ndarray) -> sparse.csr_array:
    """A matrix that takes a value per row to its mean in each ``chosen`` subgroup, in order of appearance."""
    inside = np.flatnonzero(np.isin(groups, chosen))
    place = pd.factorize(groups[inside])[0]
    share = 1 / np.bincount(place)[place]
    return sparse.csr_array((share, (place, inside)), shape=(len(chosen), len(groups)))


def sample(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """About ``size`` rows at most, with every cell in proportion and none left empty."""
    return rows if len(rows) <= size else rows.take(~hold_out(rows.cells, 1 - size / len(rows), rng))


def fit_weighted(learner: Learner, rows: Rows, rng: np.random.Generator) -> Model:
    """Train with the rows' weights, or on a systematic resample if the learner takes none."""
    if rows.weight is None or learner.takes_weights:
        return learner.fit(rows)
    order = deal(rows.cells, rng)
    reach = np.cumsum(rows.weight[order])
    points = (np.arange(len(rows)) + 0.5) * reach[-1] / len(rows)
    return learner.fit(rows.take(np.sort(order[np.searchsorted(reach, points)])).replace(weight=None))


def by_subgroup(subgroups: Subgroups, **columns: np.ndarray) -> list[dict[str, Any]]:
    """One record for each subgroup, as plain data."""
    return [
        {
            "group": subgroups.describe(code),
            **{name: jsonable(values[code]) for name, values in columns.items()},
        }
        for code in range(len(subgroups))
    ]


def require_within(name: str, value: Any, low: float, high: float = math.inf, *, whole: bool = False) -> None:
    """Refuse a numeric setting that lies outside its range."""
    kinds = int | np.integer if whole else int | float | np.number
    if not (isinstance(value, kinds) and low <= value <= high and math.isfinite(value)):
        span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {span}; got {value!r}.")
