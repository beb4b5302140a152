"""Columns that should not be features: identifiers, dates, and anything that gives the label away."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from evenhand.groups import combine, distinct
from evenhand.measures.intervals import divide
from evenhand.measures.verdicts import FEWEST_PEOPLE
from evenhand.tables import looks_like_dates
from evenhand.values import Levels

SAMPLE_ROWS = 50_000
GIVES_AWAY = 0.95  #: the balanced accuracy at which one column alone is a leak
SUSPECT = 0.85  #: the same, in a table that has several leaks and so was exported after the outcome
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|ssn|phone|index|unnamed: ?\d+)$|[a-z](Id|ID)$")


def screen(
    frame: pd.DataFrame, y: np.ndarray | None, sensitive_columns: Collection[str], keep: Collection[str] = ()
) -> dict[str, str]:
    """The reason to leave out each column that has one. ``y`` is 1 for a favourable label, if known."""
    rows = np.random.default_rng(0).permutation(len(frame))[:SAMPLE_ROWS]
    sample = frame.iloc[rows]
    codes = {name: _codes(sample[name]) for name in frame.columns}
    features = [name for name in frame.columns if name not in sensitive_columns]
    reasons = {name: _unusable(name, frame[name], codes[name]) for name in features}
    for name in features:
        for other in sensitive_columns:
            if not reasons[name] and other in codes and _same_partition(codes[name], codes[other]):
                reasons[name] = f"it repeats the sensitive column {other!r}"
    if y is not None:
        bins = {name: _bins(sample[name], codes[name]) for name in features}
        reasons.update(
            {name: reason for name, reason in _leaks(bins, np.asarray(y)[rows]).items() if not reasons[name]}
        )
    return {name: reason for name, reason in reasons.items() if reason and name not in keep}


def _codes(column: pd.Series) -> np.ndarray:
    """A code for each different value, whatever its spelling, and -1 for a blank."""
    if column.dtype.kind in "biufM":
        return column.factorize()[0]
    positions, values, _ = distinct(column)
    return Levels.of(values).codes[positions]


def _unusable(name: str, column: pd.Series, codes: np.ndarray) -> str | None:
    filled = int((codes >= 0).sum())
    different = int(codes.max()) + 1
    if np.ptp(codes) == 0 and column.nunique(dropna=False) <= 10 and np.ptp(_codes(column)) == 0:
        return "it holds the same value in every row"
    if column.dtype.kind == "M" or (column.dtype.kind == "O" and looks_like_dates(column)):
        return "it is a date, and new rows will have other dates"
    if different < 20 or column.dtype == "category":
        return None
    if column.dtype.kind in "iuf":
        named = bool(_ID_NAME.search(name)) and different > 0.2 * filled
        identifier = named or (different == filled and _serial(column.dropna().to_numpy(dtype=float)))
    else:
        identifier = different > (0.25 if different > 100 else 0.8) * filled
    return "it looks like an identifier" if identifier else None


def _serial(numbers: np.ndarray) -> bool:
    """Whether different whole numbers count rows off, or are all long and of one length."""
    low, high = numbers.min(), numbers.max()
    one_length = low >= 1e6 and int(np.log10(low)) == int(np.log10(high))
    return bool((numbers == np.rint(numbers)).all() and (high - low < 2 * len(numbers) or one_length))


def _same_partition(first: np.ndarray, second: np.ndarray) -> bool:
    counts = {len(combine(columns)[1]) for columns in ([first], [second], [first, second])}
    return len(counts) == 1 and 1 < counts.pop() < len(first) / 5


def _bins(column: pd.Series, codes: np.ndarray) -> np.ndarray:
    """A few bins of a number, or the categories. Bin 0 is the blanks."""
    count = int(np.clip(len(column) // 15, 2, 32))
    if codes.max() < count or (column.dtype.kind not in "iuf" and codes.max() < len(codes) / 5):
        return codes + 1
    if column.dtype.kind not in "iuf":
        return (codes >= 0).astype(np.intp)
    return np.ceil(column.rank(pct=True).fillna(0).to_numpy(dtype=float) * count).astype(np.intp)


def _told(bins: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each row's bin leans favourable, going by the other rows in it."""
    return np.bincount(bins, y - y.mean())[bins] - (y - y.mean()) > 1e-9


def _leaks(bins: dict[str, np.ndarray], y: np.ndarray) -> dict[str, str]:
    told = {name: _told(column, y) for name, column in bins.items()}
    accuracy = {
        name: float(divide(np.bincount(y, t == y, 2), np.bincount(y, minlength=2)).mean())
        for name, t in told.items()
    }
    plain = [name for name in bins if accuracy[name] >= GIVES_AWAY]
    several = len(plain) >= 3
    outcomes = [y, told[max(plain, key=accuracy.__getitem__)]] if several else [y]
    found = {}
    for name, column in bins.items():
        marks = [column > 0]
        if several and len(values := np.unique(column)) == 2:
            marks += [column == value for value in values]
        if accuracy[name] >= (SUSPECT if several else GIVES_AWAY):
            found[name] = f"it gives the label away: alone, it tells it {accuracy[name]:.0%} of the time"
        elif any(_one_sided(outcome[mark], outcome) for outcome in outcomes for mark in marks):
            found[name] = "it gives the label away: it is recorded for only one outcome"
    return found


def _one_sided(marked: np.ndarray, outcome: np.ndarray) -> bool:
    """Whether the marked rows all have one outcome, where chance would have given many the other."""
    for side in (0, 1):
        expected = len(marked) * np.mean(outcome != side)
        if expected >= FEWEST_PEOPLE / 2 and np.sum(marked != side) <= 0.01 * expected:
            return True
    return False
