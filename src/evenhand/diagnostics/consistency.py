"""Whether similar people get the same decision (Zemel et al. 2013) and like scores (Dwork et al. 2012)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from evenhand.diagnostics.nearest import Links, Space, nearest
from evenhand.diagnostics.results import UnlikePair
from evenhand.errors import InputError
from evenhand.measures.intervals import Share
from evenhand.predictor.encoding import Encoder
from evenhand.preparing import PeopleRequest, prepare
from evenhand.preparing.inputs import read_labels, to_frame
from evenhand.preparing.request import Names

EXACT_ROWS = 50_000  #: up to this many different rows, everybody's neighbours are found
QUERIES = 2_000  #: above it, this many people are drawn


class Consistency(NamedTuple):
    """The measure with its 95% sampling interval, which has no width when nobody was left out.

    Parameters
    ----------
    value : float
        From 0 to 1. It is 1 if everybody has the same decision as their neighbours.
    low : float
        The lower end of the interval.
    high : float
        The upper end.
    """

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
    ) -> Self:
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
        links = self.links
        people = np.bincount(self.place)
        favoured = np.bincount(self.place, np.asarray(decisions, dtype=float))
        differing = favoured[links.source] * (people - favoured)[links.target]
        differing += (people - favoured)[links.source] * favoured[links.target]
        gaps = np.bincount(links.source, links.weight * differing, len(people)) / (self.k * people)
        value = 1 - float(np.average(gaps, weights=self.asked))
        if self.exact:
            return Consistency(value, value, value)
        # Wilson's interval, at the effective size: the number of yes/no answers that would vary as little.
        variance = np.average((gaps - 1 + value) ** 2, weights=self.asked)
        size = self.asked.sum() * (value * (1 - value) / variance if variance > 1e-12 else 1)
        _, low, high = Share.of(value * size, size).wilson()
        return Consistency(value, float(low), float(high))

    def unlike_pairs(self, scores: np.ndarray, numbers: np.ndarray, count: int = 10) -> list[UnlikePair]:
        """The neighbours whose scores differ by most beyond their distance, each row at most once.

        Scores run from 0 to 1. A positive excess breaks the Lipschitz condition with a constant of 1.
        ``numbers`` are what the pairs call the rows.
        """
        order = np.lexsort((scores, self.place))
        ends = np.cumsum(np.bincount(self.place))
        lowest = order[np.r_[0, ends[:-1]]]
        highest = order[ends - 1]
        source, target, squared, _ = self.links
        better = highest[np.r_[source, target]]
        worse = lowest[np.r_[target, source]]
        gap = scores[better] - scores[worse]
        distance = np.sqrt(np.r_[squared, squared])
        pairs: list[UnlikePair] = []
        used: set[int] = set()
        for link in np.argsort(distance - gap, kind="stable"):
            if len(pairs) == count or not gap[link] > distance[link]:
                break
            rows = [numbers[better[link]], numbers[worse[link]]]
            if used.isdisjoint(rows):
                used.update(rows)
                pairs.append(UnlikePair(rows=rows, distance=distance[link], gap=gap[link]))
        return pairs


def consistency(
    X: Any,
    decisions: Any,
    *,
    sensitive: Names | None = None,
    k: int = 5,
    include_self: bool = False,
    queries: int | None = None,
    seed: int = 0,
) -> Consistency:
    """Measure how often a person's decision matches those of the people most like them.

    Numbers are scaled from 0 to 1, and categories are one-hot. People who tie for the last of the nearest
    places share them, so the order of the rows never matters.

    Parameters
    ----------
    X : table, array, path or Dataset
        The people.
    decisions : array-like
        One of two values for each row.
    sensitive : str or sequence of str, optional
        The columns that do not count towards likeness. A bundled data set has its own.
    k : int, default=5
        How many neighbours each person is compared with.
    include_self : bool, default=False
        Count a person among their own neighbours, as AIF360 does.
    queries : int, optional
        Draw this many people, and seek their neighbours among all the rows. By default a table of up to
        50,000 different rows is done in full, and 2,000 people are drawn from a longer one.
    seed : int, default=0
        The seed of that draw.

    Returns
    -------
    Consistency
        A named tuple of the ``value`` and the ``low`` and ``high`` ends of its 95% interval.

    Examples
    --------
    >>> import evenhand as eh
    >>> eh.consistency([[0], [1], [10], [11]], [0, 1, 0, 1], k=1).value
    0.0
    """
    request = PeopleRequest(source=X, sensitive=sensitive)
    if request.rule("sensitive") is None:
        frame = to_frame(X)
    else:
        with prepare(request) as prepared:  # no groups are formed, so a column of ages may be sensitive too
            named = [rule.column for rule in prepared.selection.keys]
            frame = prepared.source.frame([name for name in prepared.source.columns if name not in named])
    if frame.empty:
        raise InputError("Consistency needs rows, and at least one column that is not sensitive.")
    given = np.asarray(decisions)
    if given.shape == (len(frame),) and pd.notna(given).all() and (given == given[0]).all():
        favoured = np.ones(len(frame))
    else:
        favoured = read_labels(decisions, None, len(frame), must_know=False)[2]
    return Neighbours.of(*Encoder.fit(frame), k, include_self, seed, queries).consistency(favoured)
