"""Deciding by lot, with each draw keyed to the person."""

import numpy as np
import pandas as pd

from evenhand.predictor.rows import Rows


def draws(rows: Rows, seed: int) -> np.ndarray:
    """A uniform number for each row, made from the seed and the row's features.

    A person therefore keeps their draw alone or in a batch, and cannot get another by asking again.
    """
    values = pd.DataFrame(np.nan_to_num(rows.features, nan=np.finfo(float).min) + 0.0)
    hashed = pd.util.hash_pandas_object(values, index=False).to_numpy()
    return (pd.util.hash_array(hashed + np.uint64(seed)) >> np.uint64(11)) / 2.0**53


def pick(chances: np.ndarray, which: np.ndarray, draw: np.ndarray) -> np.ndarray:
    """For each draw, a column picked with the chances in row ``which`` of the table."""
    steps = 1 << 32
    reach = np.cumsum(chances, axis=1)
    edges = np.rint(reach / reach[:, -1:] * steps).astype(np.int64) + steps * np.arange(len(reach))[:, None]
    points = (draw * steps).astype(np.int64) + steps * which.astype(np.int64)
    return np.searchsorted(edges.ravel(), points, side="right") - which * chances.shape[1]
