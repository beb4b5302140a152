"""What callers pass as ``X``, ``y`` and ``sample_weight``, checked and put in one form."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing
from evenhand.groups import distinct
from evenhand.options import option
from evenhand.tables import as_frame, is_path
from evenhand.values import Levels, key


def is_table(X: Any) -> bool:
    """Whether ``X`` has named columns. Arrays, and frames with numbered columns, go by position."""
    if isinstance(X, pd.DataFrame):
        return not all(isinstance(name, int | np.integer) for name in X.columns)
    return is_path(X) or isinstance(nw.from_native(X, pass_through=True), nw.DataFrame | nw.LazyFrame)


def positional_names(count: int) -> list[str]:
    """What columns without names are called."""
    return [f"x{position}" for position in range(count)]


def to_frame(X: Any) -> pd.DataFrame:
    """``X`` as a pandas frame. Columns without names are called x0, x1 and so on."""
    if is_table(X):
        return as_frame(X)
    if not isinstance(X, pd.DataFrame):
        from sklearn.utils.validation import check_array

        X = np.array(X, dtype=object) if isinstance(X, list) else X
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False)).infer_objects()
    return X.set_axis(positional_names(X.shape[1]), axis=1).reset_index(drop=True)


def read_labels(y: Any, favorable: Any, size: int, *, must_know: bool) -> tuple[np.ndarray, int, np.ndarray]:
    """The two classes, the position of the favourable one, and 1 for each favourable row."""
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    array = column_or_1d(np.asarray(y), warn=True)
    if len(array) != size:
        raise InputError(f"X has {size:,} rows but y has {len(array):,}.")
    codes, values, counts = distinct(pd.Series(array))
    levels = Levels.of(values, counts)
    labels = levels.codes[codes]
    if (labels < 0).any():
        raise InputError(f"y is blank (NaN) in row {labels.argmin() + 1}; leave such rows out of training.")
    if len(levels.names) == 1:
        raise InputError(f"y holds one class only ({listing(levels.names)}); training needs two.")
    if len(levels.names) != 2:
        kind = "continuous values" if any(isinstance(name, float) for name in levels.names) else "the classes"
        raise InputError(
            f"Only binary classification is supported. y holds {kind} {listing(levels.names, 5)}; "
            "turn them into favourable and unfavourable first."
        )
    classes = array[[np.argmax(labels == 0), np.argmax(labels == 1)]]
    keys = [key(name) for name in levels.names]
    if favorable is None and must_know and keys != [0, 1]:
        raise InputError(
            f"Say which of {listing(levels.names)} is favourable, as in {option('favorable', levels.names[1])}."
        )
    if favorable is not None and key(favorable) not in keys:
        raise InputError(
            f"{option('favorable', favorable)} never occurs in y, which holds {listing(levels.names)}."
        )
    positive = 1 if favorable is None else keys.index(key(favorable))
    favourable = (labels == positive).astype(np.intp)
    if type(classes[0]) is type(classes[1]) and classes[0] > classes[1]:  # scikit-learn wants them sorted
        return classes[::-1].copy(), 1 - positive, favourable
    return classes, positive, favourable


def read_weights(sample_weight: Any, size: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weight = np.asarray(sample_weight, dtype=float)
    if weight.shape != (size,):
        raise InputError(f"sample_weight must hold one number for each of the {size:,} rows.")
    if not (np.isfinite(weight).all() and (weight >= 0).all() and weight.any()):
        raise InputError(
            "Each sample weight must be a number of zero or more, and not all weights can be zero."
        )
    return weight
