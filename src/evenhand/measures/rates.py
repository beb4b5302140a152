"""The table of counts behind every group measure, and each rate as a choice of its cells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evenhand.measures.intervals import Share, divide

#: The six kinds of row, in the order of the last axis of a tally. The favourable outcome is positive.
KINDS = ("tn", "fp", "fn", "tp", "unlabelled_no", "unlabelled_yes")
TN, FP, FN, TP, UNLABELLED_NO, UNLABELLED_YES = range(6)


class Rate(NamedTuple):
    """A rate: the rows of the kinds ``hits`` as a share of those of the kinds ``among``."""

    hits: list[int]
    among: list[int]
    empty: str  #: what a group lacks when the rate is undefined


_POSITIVE = ([TP, FN], "favourable labels")
_NEGATIVE = ([FP, TN], "unfavourable labels")
_CHOSEN = ([TP, FP], "labelled favourable decisions")
_REFUSED = ([TN, FN], "labelled unfavourable decisions")
_LABELLED = ([TN, FP, FN, TP], "labels")
RATES = {
    "selection_rate": Rate([TP, FP, UNLABELLED_YES], list(range(6)), "weight"),
    "tpr": Rate([TP], *_POSITIVE),
    "fnr": Rate([FN], *_POSITIVE),
    "fpr": Rate([FP], *_NEGATIVE),
    "tnr": Rate([TN], *_NEGATIVE),
    "ppv": Rate([TP], *_CHOSEN),
    "fdr": Rate([FP], *_CHOSEN),
    "npv": Rate([TN], *_REFUSED),
    "for": Rate([FN], *_REFUSED),
    "accuracy": Rate([TP, TN], *_LABELLED),
    "base_rate": Rate([TP, FN], *_LABELLED),
}
LABEL_RATES = [name for name in RATES if name != "selection_rate"]  #: all but the first
_POSITION = {name: position for position, name in enumerate(RATES)}
_HITS = np.array([np.isin(range(len(KINDS)), rate.hits) for rate in RATES.values()], dtype=float)
_AMONG = np.array([np.isin(range(len(KINDS)), rate.among) for rate in RATES.values()], dtype=float)


def kinds(decisions: Any, labels: Any = None) -> np.ndarray:
    """Each row's kind, from 0/1 decisions and labels. A label of -1 is blank."""
    labels = -1 if labels is None else np.asarray(labels, dtype=np.intp)
    return np.where(labels < 0, UNLABELLED_NO, 2 * labels) + np.asarray(decisions, dtype=np.intp)


@dataclass(frozen=True)
class Tally:
    """People, their weight and their squared weight, by group (first axis) and kind (last axis)."""

    people: np.ndarray
    weight: np.ndarray
    square: np.ndarray

    @classmethod
    def of(
        cls, groups: np.ndarray, size: int, decisions: Any, labels: Any = None, weight: Any = None
    ) -> Tally:
        """Count rows, one person each, into ``size`` groups."""
        sums = (None, None, None) if weight is None else (None, weight, weight * weight)
        return cls.summed(groups, size, kinds(decisions, labels), *sums)

    @classmethod
    def summed(
        cls, groups: np.ndarray, size: int, kind: np.ndarray, people: Any, weight: Any, square: Any
    ) -> Tally:
        """Add up rows that each stand for some people. None means one person, or no weights."""
        cell = groups * len(KINDS) + kind

        def total(values: Any) -> np.ndarray:
            return np.bincount(cell, values, size * len(KINDS)).reshape(size, len(KINDS)).astype(float)

        counted = total(people)
        return (
            cls(counted, counted, counted) if weight is None else cls(counted, total(weight), total(square))
        )

    def __getitem__(self, index: Any) -> Tally:
        return Tally(self.people[index], self.weight[index], self.square[index])

    def __len__(self) -> int:
        return len(self.people)

    def overall(self) -> Tally:
        """All groups as one."""
        return Tally(*(part.sum(axis=0, keepdims=True) for part in (self.people, self.weight, self.square)))

    @cached_property
    def shares(self) -> Share:
        """All of ``RATES`` at once, along a new first axis, with Kish's effective sample size."""

        def summed(counts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
            return np.einsum("rk,...k->r...", chosen, counts)

        total = summed(self.weight, _AMONG)
        size = total * divide(total, summed(self.square, _AMONG), 0.0)
        return Share(summed(self.weight, _HITS), total, size, summed(self.people, _AMONG))

    def share(self, name: str) -> Share:
        """One of ``RATES`` for every group."""
        return self.shares[_POSITION[name]]

    def rate(self, name: str) -> np.ndarray:
        return self.share(name).value

    def performance(self) -> dict[str, float]:
        """Accuracy, balanced accuracy, F1 and the share approved, over all groups."""
        whole = self.overall()
        counts = whole.weight[0]
        return {
            "accuracy": float(whole.rate("accuracy")[0]),
            "balanced_accuracy": float((whole.rate("tpr") + whole.rate("tnr"))[0] / 2),
            "f1": f1_score(counts[TP], counts[FP] + counts[FN]),
            "approved": float(whole.rate("selection_rate")[0]),
        }


def f1_score(true_positives: float, errors: float) -> float:
    return float(divide(2 * true_positives, 2 * true_positives + errors))
