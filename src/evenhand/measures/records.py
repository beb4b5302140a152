"""Columns of figures to the records of the JSON result."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.measures.intervals import Estimate
from evenhand.results import FrozenDict, frozen


def _listed(values: Any) -> Sequence[Any]:
    if not isinstance(values, np.ndarray):
        return frozen(list(values))
    if values.dtype.kind != "f":
        return values.tolist()
    return [value + 0.0 if math.isfinite(value) else None for value in values.tolist()]


def records(columns: dict[str, Any]) -> list[FrozenDict]:
    """One row per group. An estimate gives two keys, ``name`` and ``name_ci``; NaN becomes None."""
    lists: dict[str, Sequence[Any]] = {}
    for name, column in columns.items():
        if isinstance(column, Estimate):
            values, lows, highs = map(_listed, column)
            lists[name] = values
            lists[f"{name}_ci"] = [
                None if value is None or low is high is None else (low, high)
                for value, low, high in zip(values, lows, highs, strict=True)
            ]
        else:
            lists[name] = _listed(column)
    return [FrozenDict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def whole(counts: np.ndarray) -> np.ndarray:
    return np.rint(counts).astype(np.int64)
