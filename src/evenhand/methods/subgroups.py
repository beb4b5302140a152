"""What the published methods share once their two groups become any number of subgroups."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.groups import Subgroups
from evenhand.measures.rates import Tally
from evenhand.measures.verdicts import sizeable


def measurable(
    subgroups: Subgroups, tally: Tally, rate: str = "selection_rate", everyone: float | None = None
) -> np.ndarray:
    """The known subgroups with enough rows to measure a rate, as an audit picks them."""
    known = np.flatnonzero(subgroups.known)
    return known[sizeable(tally[known].share(rate), everyone)]


def averaging_matrix(groups: np.ndarray, chosen: np.ndarray) -> sparse.csr_array:
    """A matrix that takes a value per row to its mean in each ``chosen`` subgroup, in order of appearance."""
    inside = np.flatnonzero(np.isin(groups, chosen))
    place = pd.factorize(groups[inside])[0]
    share = 1 / np.bincount(place)[place]
    return sparse.csr_array((share, (place, inside)), shape=(len(chosen), len(groups)))


def by_subgroup(subgroups: Subgroups, **columns: np.ndarray) -> list[dict[str, Any]]:
    """One record for each subgroup."""
    return [
        {"group": subgroups.describe(code), **{name: values[code] for name, values in columns.items()}}
        for code in range(len(subgroups))
    ]
