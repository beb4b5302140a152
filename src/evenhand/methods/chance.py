"""For methods whose paper decides by lot: the draws, and what a fixed rule costs in their place."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from evenhand.groups import Subgroups
from evenhand.measures.rates import Tally, kinds
from evenhand.measures.verdicts import Standing
from evenhand.methods.steering import measurable
from evenhand.predictor.rows import Rows
from evenhand.results import jsonable


def draws(rows: Rows, seed: int) -> np.ndarray:
    """A uniform number for each row, made from the seed and the row's features.

    A person therefore keeps their draw alone or in a batch, and cannot get another by asking again.
    """
    values = pd.DataFrame(np.nan_to_num(rows.features, nan=np.finfo(float).min) + 0.0)
    hashed = pd.util.hash_pandas_object(values, index=False).to_numpy()
    return (pd.util.hash_array(hashed + np.uint64(seed)) >> np.uint64(11)) / 2.0**53


def in_fixed_order(rows: Rows) -> Rows:
    """The rows in an order set by their contents, for a solver that would magnify rounding in its sums."""
    return rows.take(np.argsort(draws(rows, 0) + rows.y, kind="stable"))


def pick(chances: np.ndarray, which: np.ndarray, draw: np.ndarray) -> np.ndarray:
    """For each draw, a column picked with the chances in row ``which`` of the table."""
    steps = 1 << 32
    reach = np.cumsum(chances, axis=1)
    edges = np.rint(reach / reach[:, -1:] * steps).astype(np.int64) + steps * np.arange(len(reach))[:, None]
    points = (draw * steps).astype(np.int64) + steps * which.astype(np.int64)
    return np.searchsorted(edges.ravel(), points, side="right") - which * chances.shape[1]


def expected_tally(rows: Rows, chance: np.ndarray, size: int) -> Tally:
    """The counts to expect when each row is approved with its ``chance``."""
    kind = np.r_[kinds(0, rows.y), kinds(1, rows.y)]
    return Tally.summed(np.tile(rows.groups, 2), size, kind, np.r_[1.0 - chance, chance], None, None)


def summary(subgroups: Subgroups, tally: Tally) -> dict[str, float | None]:
    """Accuracy, worst ratio and equalized odds gap over the subgroups that can be measured."""
    known = tally[subgroups.known]
    ratio = Standing.of(known.share("selection_rate")).worst_ratio if len(known) else np.nan
    rates = [tally.rate(name)[measurable(subgroups, tally, name)] for name in ("tpr", "fpr")]
    return {
        "accuracy": tally.performance()["accuracy"],
        "worst_ratio": jsonable(ratio),
        "equalized_odds_gap": jsonable(
            max((np.ptp(rate) for rate in rates if len(rate) > 1), default=np.nan)
        ),
    }


def both_rules(subgroups: Subgroups, rows: Rows, fixed: np.ndarray, chance: np.ndarray) -> dict[str, Any]:
    """How the fixed decisions fare on these rows, beside what the randomised rule is expected to do."""
    return {
        name: summary(subgroups, expected_tally(rows, approved, len(subgroups)))
        for name, approved in (("fixed", fixed), ("randomised", chance))
    }
