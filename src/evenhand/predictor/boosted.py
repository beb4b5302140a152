"""Gradient-boosted trees, kept in LightGBM's text format."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.groups import combine
from evenhand.parallel import in_batches, on_threads
from evenhand.predictor.booster import CONTRIBUTIONS, Booster, without_sizes
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows

_END = "\nend of trees\n"


class BoostedTrees(Node):
    explains_exactly = True

    text: str

    @cached_property
    def _booster(self) -> Booster:
        return Booster(self.text)

    @cached_property
    def _trees(self) -> list[tuple[Booster, dict[str, np.ndarray]]]:
        """Each tree as a model of its own, with the fields of its text."""
        header, *trees = self.text.partition(_END)[0].split("\nTree=")
        return [(Booster(f"{header}\nTree={tree}{_END}"), _fields(tree)) for tree in trees]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text,)

    def shifted(self, log_odds: float) -> "BoostedTrees":
        """The same trees with a constant added to every leaf of the first."""

        def raised(leaves: re.Match[str]) -> str:
            return " ".join(repr(float(leaf) + log_odds) for leaf in leaves[0].split())

        return BoostedTrees(re.sub(r"(?<=\nleaf_value=).*", raised, without_sizes(self.text), count=1))

    def score(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        """Trees of several classes give one column for each."""
        scores = in_batches(self._booster.predict, rows.features, n_jobs)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def contributions(self, rows: Rows, n_jobs: int | None = 1) -> np.ndarray:
        """TreeSHAP, a tree at a time: rows that answer all its questions alike are asked once."""
        columns = [np.unique(column, return_inverse=True) for column in rows.features.T]
        is_category = rows.encoder.is_category

        def explain(tree: tuple[Booster, dict[str, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
            booster, fields = tree
            answers = _answers(fields, columns, is_category)
            place, first = combine([np.zeros(len(rows), dtype=np.intp), *answers])
            return booster.predict(rows.features[first], CONTRIBUTIONS), place

        total = np.zeros((len(rows), len(columns) + 1))
        for found, place in on_threads(
            explain, self._trees, "Finding reasons", n_jobs if len(rows) > 1_000 else 1
        ):
            total += found[place]
        return total


def _fields(tree: str) -> dict[str, np.ndarray]:
    return {name: np.array(text.split(), dtype=float) for name, text in re.findall(r"(\w+)=(.*)", tree)}


def _answers(fields: dict[str, np.ndarray], columns: list[Any], is_category: np.ndarray) -> list[np.ndarray]:
    """For each feature that a tree asks about, a number per row: the same for rows that no split parts."""
    answers = []
    for position in np.unique(fields["split_feature"]).astype(int):
        values, codes = columns[position]
        thresholds = fields["threshold"][fields["split_feature"] == position]
        if is_category[position]:  # a threshold is then the number of a set of categories, held as bits
            sets = np.split(fields["cat_threshold"].astype("<u4"), fields["cat_boundaries"][1:].astype(int))
            bits = [
                np.unpackbits(sets[int(number)].view(np.uint8), bitorder="little") for number in thresholds
            ]
            answer = combine([np.isnan(values), *(np.isin(values, np.flatnonzero(each)) for each in bits)])[0]
        else:
            answer = np.where(np.isnan(values), -1, np.searchsorted(np.sort(thresholds), values))
        answers.append(answer[codes])
    return answers
