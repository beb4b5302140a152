"""Whether similar people get the same decision (Zemel et al. 2013) and like scores (Dwork et al. 2012)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.diagnostics.nearest import Links, Space, nearest
from evenhand.errors import InputError
from evenhand.measures.intervals import Share
from evenhand.predictor.encoding import Encoder
from evenhand.preparing.inputs import read_labels, to_frame
from evenhand.rules import sensitive_rules

EXACT_ROWS = 50_000  #: up to this many different rows, everybody's neighbours are found
QUERIES = 2_000  #: above it, this many people are drawn


class Consistency(NamedTuple):
    """The measure with its 95% sampling interval, which has no width when nobody was left out."""

    value: float
    low: float
    high: float


@dataclass
class Neighbours:
    """Each person's most similar people, found once for any number of sets of decisions.

    People who tie for the last places share them, so the order of the rows never matters.
    """

    place: np.ndarray  #: each row's point; twins share one
    asked: np.ndarray  #: how many of the people asked about stand at each point
    links: Links
    k: int
    exact: bool

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        features: np.ndarray,
        k: int = 5,
        include_self: bool = False,
        seed: int = 0,
        queries: int | None = None,
    ) -> Neighbours:
        """Find ``k`` neighbours. With ``include_self`` a person is one of their own, as in AIF360.

        ``queries`` people are drawn at random, and their neighbours are sought among all the rows.
        By default a table of up to ``EXACT_ROWS`` different rows is done in full.
        """
        others = k - include_self
        if others < 1 or (queries is not None and queries < 1):
            raise InputError("Consistency needs at least one person to ask about, and one other neighbour.")
        if others >= len(features):
            raise InputError(f"Finding {k} neighbours needs more than {len(features):,} rows.")
        space, place = Space.of(encoder, features).distinct()
        people = np.bincount(place)
        exact = len(space) <= (queries or EXACT_ROWS)
        rng = np.random.default_rng(seed)
        asked = people if exact else rng.multinomial(queries or QUERIES, people / len(place))
        return cls(place, asked, nearest(space, people, np.flatnonzero(asked), others), k, exact)

    def consistency(self, decisions: Any) -> Consistency:
        """One minus the mean gap between a 0/1 decision and the mean decision of the neighbours."""
        decisions, links, size = np.asarray(decisions, dtype=float), self.links, len(self.asked)
        people, favoured = np.bincount(self.place), np.bincount(self.place, decisions)
        differing = favoured[links.source] * (people - favoured)[links.target]
        differing += (people - favoured)[links.source] * favoured[links.target]
        gaps = np.bincount(links.source, links.weight * differing, size) / (self.k * people)
        value = 1 - float(np.average(gaps, weights=self.asked))
        if self.exact:
            return Consistency(value, value, value)
        # Wilson's interval, at the number of yes/no answers that would vary as little as these gaps do.
        drawn, variance = self.asked.sum(), np.average((gaps - 1 + value) ** 2, weights=self.asked)
        worth = drawn * (value * (1 - value) / variance if variance > 1e-12 else 1)
        _, low, high = Share.of(value * worth, worth).wilson()
        return Consistency(value, float(low), float(high))

    def unlike_pairs(self, scores: np.ndarray, count: int = 10) -> list[dict[str, Any]]:
        """The neighbours whose scores differ by most beyond their distance, each row at most once.

        Scores run from 0 to 1. A positive excess breaks the Lipschitz condition with a constant of 1.
        """
        order = np.lexsort((scores, self.place))
        ends = np.cumsum(np.bincount(self.place))
        lowest, highest = order[np.r_[0, ends[:-1]]], order[ends - 1]
        source, target, squared, _ = self.links
        better, worse = highest[np.r_[source, target]], lowest[np.r_[target, source]]
        gap, distance = scores[better] - scores[worse], np.sqrt(np.r_[squared, squared])
        pairs: list[dict[str, Any]] = []
        used: set[int] = set()
        for link in np.argsort(distance - gap, kind="stable"):
            if len(pairs) == count or gap[link] <= distance[link] or math.isnan(gap[link]):
                break
            rows = [int(better[link]), int(worse[link])]
            if used.isdisjoint(rows):
                used.update(rows)
                pairs.append({"rows": rows, "distance": float(distance[link]), "gap": float(gap[link])})
        return pairs


def consistency(
    X: Any,
    decisions: Any,
    *,
    sensitive: str | Sequence[str] | None = None,
    k: int = 5,
    include_self: bool = False,
    queries: int | None = None,
    seed: int = 0,
) -> Consistency:
    """How often a person's decision matches those of the ``k`` people most like them in ``X``.

    The ``sensitive`` columns do not count towards likeness. For the rest, see ``Neighbours.of``.

    >>> consistency([[0], [1], [10], [11]], [0, 1, 0, 1], k=1).value
    0.0
    """
    frame = to_frame(X)
    if sensitive is not None:
        frame = frame.drop(columns=[rule.column for rule in sensitive_rules(sensitive, frame.columns)])
    if frame.empty:
        raise InputError("Consistency needs rows, and at least one column that is not sensitive.")
    given = np.asarray(decisions)
    if given.shape == (len(frame),) and pd.notna(given).all() and (given == given[0]).all():
        favoured = np.ones(len(frame))
    else:
        favoured = read_labels(decisions, None, len(frame), must_know=False)[2]
    return Neighbours.of(*Encoder.fit(frame), k, include_self, seed, queries).consistency(favoured)
