"""The simple conditions that one column offers to a search, such as "age <= 30" or "region = North"."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evenhand.diagnostics.results import Term
from evenhand.predictor.encoding import Feature
from evenhand.values import plain

MIN_ROWS = 20  #: no condition or subgroup is made of fewer search rows, so none describes one person
_LEVELS = 60
_FINE_CUTS = 60
_COARSE_CUTS = 9


@dataclass
class Conditions:
    """A column cut into bins, and each condition as a set of those bins. The last bin holds the blanks."""

    name: str
    bins: np.ndarray  #: each row's bin
    table: np.ndarray  #: one row per condition, true for the bins that meet it
    terms: list[tuple[str, Any]]  #: each condition's operator and value
    coarse: list[int]  #: the conditions worth trying in every pair

    @classmethod
    def of(cls, feature: Feature, column: np.ndarray, searched: np.ndarray) -> Self:
        """The conditions are chosen from the rows ``searched`` alone."""
        make = _of_categories if feature.is_category else _of_numbers
        bins, table, terms, coarse = make(feature, column, searched)
        table = np.vstack([table, np.arange(table.shape[1]) == table.shape[1] - 1])
        terms.append(("=", None))
        sizes = table @ np.bincount(bins[searched], minlength=table.shape[1])
        useful = (sizes >= MIN_ROWS) & (sizes < len(searched))
        table[~useful] = False
        coarse = [i for i in [*coarse, len(terms) - 1] if useful[i]]
        return cls(feature.name, bins.astype(np.uint8), table, terms, coarse)

    def meets(self, condition: int, rows: np.ndarray) -> np.ndarray:
        return self.table[condition][self.bins[rows]]

    def counts(self, rows: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
        """How many of the rows meet each condition, in each of the ``size`` cells that they fall in."""
        width = self.table.shape[1]
        by_bin = np.bincount(cells * width + self.bins[rows], minlength=size * width)
        return by_bin.reshape(size, width).astype(float) @ self.table.T

    def term(self, condition: int) -> Term:
        operator, value = self.terms[condition]
        return Term(column=self.name, operator=operator, value=value)


def _of_categories(feature: Feature, column: np.ndarray, searched: np.ndarray) -> tuple[Any, ...]:
    levels = feature.levels[:_LEVELS]
    size = len(levels)
    bins = np.where(np.isnan(column), size + 1, np.minimum(column, size)).astype(np.intp)
    table = np.eye(size, size + 2, dtype=bool)
    common = [i for i in range(size) if size > 2 and feature.shares[i] >= 0.1]
    others = ~table[common] & (np.arange(size + 2) <= size)
    terms = [("=", level) for level in levels] + [("!=", levels[i]) for i in common]
    return bins, np.vstack([table, others]), terms, list(range(len(terms)))


def _of_numbers(feature: Feature, column: np.ndarray, searched: np.ndarray) -> tuple[Any, ...]:
    ordered = np.sort(column[searched][~np.isnan(column[searched])])
    coarse = _cuts(ordered, _COARSE_CUTS)
    cuts = np.union1d(_cuts(ordered, _FINE_CUTS), coarse)
    size = len(cuts)
    place = np.arange(size + 2)
    bins = np.where(np.isnan(column), size + 1, np.searchsorted(cuts, column))
    below = place <= np.arange(size)[:, None]
    values = [plain(value) for value in (feature.decode(cuts) if feature.kind == "date" else cuts)]
    terms = [(operator, value) for operator in ("<=", ">") for value in values]
    chosen = np.searchsorted(cuts, coarse)
    return bins, np.vstack([below, ~below & (place <= size)]), terms, [*chosen, *(chosen + size)]


def _cuts(ordered: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced quantiles, each rounded to about a hundredth of the spread so that it reads well."""
    if not len(ordered) or ordered[0] == ordered[-1]:
        return np.empty(0)
    cuts = ordered[(np.arange(1, count + 1) * len(ordered)) // (count + 1)]
    low, high = ordered[len(ordered) // 10], ordered[len(ordered) * 9 // 10]
    digits = 2 - math.floor(math.log10(high - low or ordered[-1] - ordered[0]))
    last_but_one = ordered[ordered < ordered[-1]][-1]  # a cut at the top would part nobody
    return np.unique([round(float(cut), digits) for cut in np.minimum(cuts, last_but_one)])
