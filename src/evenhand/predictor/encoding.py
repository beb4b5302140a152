"""Raw columns to numbers. Every transform is learnt from the training rows alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError
from evenhand.groups import distinct
from evenhand.options import option
from evenhand.rules import find_column, to_numbers
from evenhand.tables import looks_like_dates
from evenhand.values import Levels, key, number

MAX_CATEGORIES = 1_000
_EPOCH = pd.Timestamp(0, tz="UTC")
_DAY = pd.Timedelta(days=1)


@dataclass
class Feature:
    """One input column, and a summary of its training values that identifies no row."""

    name: str
    kind: str  #: "number", "date" (held as days) or "category" (held as a position in ``levels``)
    dtype: str  #: the type to hand to a caller's pipeline
    levels: list[Any] = field(default_factory=list)  #: categories, commonest first
    shares: list[float] = field(default_factory=list)  #: each category's share of the rows
    quantiles: list[float] = field(default_factory=list)  #: 20 evenly spaced ones
    gaps: float = 0.0  #: the share of rows without a value
    mean: float = 0.0
    scale: float = 1.0
    whole: bool = False

    @classmethod
    def fit(cls, name: str, column: pd.Series) -> tuple[Feature, np.ndarray]:
        feature = cls(name, _kind(column), str(column.dtype))
        if feature.is_category:
            codes, values, counts = distinct(column)
            feature._choose_levels(values, counts)
            encoded = feature._positions(values)[codes]
        else:
            encoded = feature.encode(column)
            feature._summarise(encoded[~np.isnan(encoded)])
        feature.gaps = float(np.isnan(encoded).mean())
        return feature, encoded

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def _choose_levels(self, values: Any, counts: np.ndarray) -> None:
        levels = Levels.of(values, counts)
        sizes = np.bincount(levels.codes + 1, counts, len(levels.names) + 1)[1:]
        kept = np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]
        if len(sizes) > 25:
            kept = kept[sizes[kept] > 1]  # in a long list, a value seen once is a name or an id
        self.levels = [levels.names[i] for i in kept]
        self.shares = (sizes[kept] / counts.sum()).tolist()

    def _summarise(self, numbers: np.ndarray) -> None:
        if len(numbers):
            ordered = np.sort(numbers)
            self.mean = float(ordered.mean())
            self.scale = float(ordered.std()) if ordered[0] < ordered[-1] else 1.0
            self.quantiles = ordered[((np.arange(20) + 0.5) / 20 * len(ordered)).astype(int)].tolist()
            self.whole = bool((ordered == np.rint(ordered)).all())

    def _positions(self, values: Any) -> np.ndarray:
        known = {key(level): position for position, level in enumerate(self.levels)}
        return np.array([known.get(key(value), np.nan) for value in values], dtype=float)

    def encode(self, column: pd.Series) -> np.ndarray:
        """The column as floats. A gap and an unseen category are both NaN."""
        if self.is_category:
            codes, values, _ = distinct(column)
            return self._positions(values)[codes]
        if self.kind == "date":
            try:
                dates = pd.to_datetime(column, format="ISO8601", utc=True)
            except ValueError:
                raise InputError(
                    f"{self.name!r} holds dates that cannot be read for sure; "
                    f"use {option('day_first')}, or write 2024-12-31."
                ) from None
            return ((dates - _EPOCH) / _DAY).to_numpy(dtype=float, na_value=np.nan)
        if column.dtype.kind in "biuf":
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            codes, values, _ = distinct(column)
            numbers = to_numbers(values, self.name)[codes]
        if np.isinf(numbers).any():
            raise InputError(
                f"{self.name!r} holds inf in row {np.isinf(numbers).argmax() + 1}; leave it blank."
            )
        return numbers

    def decode(self, encoded: np.ndarray) -> pd.Series:
        """Floats back to the user's own values."""
        if self.is_category:
            codes = np.nan_to_num(encoded, nan=-1).astype(int)
            values = pd.Series(pd.Categorical.from_codes(codes, self.levels))
            return values if self.dtype == "category" else values.astype(object).infer_objects()
        if self.kind == "date":
            return pd.Series(pd.to_datetime(encoded, unit="D")).dt.round("s")
        if self.dtype.lower().startswith(("int", "uint", "bool")) and (encoded == np.rint(encoded)).all():
            return pd.Series(encoded.astype(bool if "bool" in self.dtype else np.int64))
        return pd.Series(encoded)

    @property
    def width(self) -> int:
        """How many columns of the design matrix it takes."""
        return len(self.levels) + (self.gaps > 0) if self.is_category else 1 + (self.gaps > 0)

    def slots(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's one entry in this feature's design columns: which column, and what value."""
        gap = np.isnan(encoded)
        slot, value = (encoded, 1.0) if self.is_category else (0, (encoded - self.mean) / self.scale)
        return np.where(gap, self.width - 1, slot).astype(np.int32), np.where(gap, self.gaps > 0, value)


def _kind(column: pd.Series) -> str:
    if column.dtype.kind == "c":
        raise InputError("Complex data not supported.")
    if column.dtype.kind in "biuf":
        return "number"
    if column.dtype == "category":
        return "category"
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held.startswith("date"):
        return "date"
    if held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean"):
        return "number"
    if any(number(value) is None for value in column.iloc[:50].tolist()):
        return "date" if looks_like_dates(column) else "category"
    # Numbers that a "?" or an "N/A" has turned into text are still numbers.
    numbers = [number(value) for value in column.dropna().unique()]
    gaps = bool(numbers) and None not in numbers and np.isnan(np.array(numbers, dtype=float)).mean()
    return "number" if 0 < gaps < 1 else "category"


@dataclass
class Encoder:
    """Turns a frame into one float column per feature, and those into a design matrix."""

    features: list[Feature]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> tuple[Encoder, np.ndarray]:
        """An encoder of every column of ``frame``, and the frame encoded."""
        features = []
        encoded = np.empty(frame.shape, order="F")
        for position, name in enumerate(frame.columns):
            feature, encoded[:, position] = Feature.fit(name, frame[name])
            features.append(feature)
        return cls(features), encoded

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def is_category(self) -> np.ndarray:
        return np.array([feature.is_category for feature in self.features], dtype=bool)

    @property
    def starts(self) -> np.ndarray:
        """Where each feature's design columns begin, and at the end how many there are."""
        return np.cumsum([0, *(feature.width for feature in self.features)])

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        encoded = np.empty((len(frame), len(self.features)), order="F")
        for position, feature in enumerate(self.features):
            encoded[:, position] = feature.encode(frame[find_column(feature.name, frame.columns)])
        return encoded

    def decode(self, encoded: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {f.name: f.decode(column) for f, column in zip(self.features, encoded.T, strict=True)}
        )

    def entries(self, encoded: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each feature, every row's one entry in the design matrix: which column, and what value."""
        for feature, start, column in zip(self.features, self.starts, encoded.T, strict=False):
            slot, value = feature.slots(column)
            yield slot + start, value

    def design(self, encoded: np.ndarray) -> Any:
        """Standardised numbers and one column per category, with a column for gaps where training had any.

        A sparse product treats each row alone, so its result never depends on the batch.
        """
        from scipy.sparse import csr_array

        columns = np.empty(encoded.shape, dtype=np.int32)
        values = np.empty(encoded.shape)
        for position, entry in enumerate(self.entries(encoded)):
            columns[:, position], values[:, position] = entry
        bounds = np.arange(len(encoded) + 1, dtype=np.int32) * len(self.features)
        return csr_array((values.ravel(), columns.ravel(), bounds), shape=(len(encoded), self.starts[-1]))

    def from_design(self, design: np.ndarray) -> np.ndarray:
        """The nearest real rows to points of the design space, such as blends of two rows."""
        encoded = np.full((len(design), len(self.features)), np.nan)
        blocks = np.split(design, self.starts[1:-1], axis=1)
        for position, (feature, block) in enumerate(zip(self.features, blocks, strict=True)):
            if feature.is_category:
                best = block.argmax(axis=1)
                encoded[:, position] = np.where(best < len(feature.levels), best, np.nan)
            else:
                numbers = block[:, 0] * feature.scale + feature.mean
                gap = block[:, 1:].sum(axis=1) > 0.5
                encoded[:, position] = np.where(gap, np.nan, np.rint(numbers) if feature.whole else numbers)
        return encoded
