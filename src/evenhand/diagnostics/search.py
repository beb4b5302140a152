"""The search for a sensitive group that fares badly under some conditions, such as "region = North and age <= 30".

Such a group can be invisible in every single column, so no search that grows one condition at a time is
sure to reach it. Here every group is tried in every pair of conditions, by Gram matrices, and the best
is then refined.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from evenhand.diagnostics.conditions import MIN_ROWS, Conditions
from evenhand.groups import combine
from evenhand.measures.intervals import divide

_PENALTY = 9.0
_DISCOUNT = 0.8
_BROADEST = 0.75  #: conditions that hold more of a group than this only restate the group
_PROMISING = 2.5  #: a candidate with a lower z-score is not worth a share of the test's level
_MOST_PAIRED = 400
_MOST_GROUPS = 40
_MOST_CONDITIONS = 3

Condition = tuple[int, int]  #: a column, and one of its conditions


class Hypothesis(NamedTuple):
    """A candidate: that a sensitive group fares worse than its peers under some conditions."""

    attributes: tuple[int, ...]
    levels: tuple[int, ...]
    conditions: tuple[Condition, ...] = ()
    z: float = 0.0

    @property
    def quality(self) -> float:
        return float(_quality(self.z, len(self.attributes) + len(self.conditions)))


def _quality(z: Any, length: Any) -> Any:
    """One more condition must raise the squared z-score by more than chance would, and by a good part."""
    return z * np.abs(z) * _DISCOUNT ** (length - 1) - _PENALTY * length


def gap_z(counts: np.ndarray, whole: np.ndarray | None = None, least: int = MIN_ROWS) -> np.ndarray:
    """How far a group is behind its peers, in standard errors; minus infinity if either side is too small.

    ``counts`` starts with four entries: peers who fared well and badly, then members likewise. Given the
    ``whole`` table's counts, the gap must also stand out from the group's gap overall.
    """

    def gap_and_variance(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        peers = cells[0] + cells[1]
        members = cells[2] + cells[3]
        rate = divide(cells[1] + cells[3], peers + members)
        variance = rate * (1 - rate) * divide(peers + members, peers * members)
        return divide(cells[3], members) - divide(cells[1], peers), variance

    counts = counts.astype(float)
    gap, variance = gap_and_variance(counts)
    z = divide(gap, np.sqrt(variance))
    if whole is not None:
        overall, floor = gap_and_variance(whole.astype(float))
        part = divide(counts[2] + counts[3], whole[2] + whole[3])
        beyond = divide(gap - overall, np.sqrt(np.maximum(variance - floor, variance * (1 - part))))
        z = np.where(part <= _BROADEST, np.minimum(z, beyond), np.nan)
    enough = np.minimum(counts[0] + counts[1], counts[2] + counts[3]) >= least
    return np.where(enough & np.isfinite(z), z, -np.inf)


def _against_peers(counts: np.ndarray) -> np.ndarray:
    """The counts of ``gap_z`` for each group, from two rows for each group, for the rest and for the unknown."""
    members = counts.reshape(-1, 2, counts.shape[1])[:-1].swapaxes(0, 1)
    return np.vstack([members.sum(axis=1, keepdims=True) - members, members])[:, :-1]


@dataclass
class SubgroupSearch:
    """Some rows, and who among them fared badly."""

    groups: np.ndarray  #: one row per attribute, holding every person's group or -1
    columns: list[Conditions]
    adverse: np.ndarray
    rows: np.ndarray

    def cells(self, candidate: Hypothesis) -> np.ndarray:
        """Each row's entry in the counts of ``gap_z``, or 4 if its group is unknown."""
        codes = self.groups[list(candidate.attributes)][:, self.rows]
        member = (codes == np.array(candidate.levels)[:, None]).all(axis=0)
        return np.where((codes >= 0).all(axis=0), 2 * member + self.adverse[self.rows], 4)

    def within(self, conditions: tuple[Condition, ...]) -> np.ndarray:
        inside = np.ones(len(self.rows), dtype=bool)
        for column, condition in conditions:
            inside &= self.columns[column].meets(condition, self.rows)
        return inside

    def counts(self, candidate: Hypothesis) -> np.ndarray:
        return np.bincount(self.cells(candidate)[self.within(candidate.conditions)], minlength=5)[:4]

    def candidates(self, *, conditional: bool, most: int) -> Iterator[Hypothesis]:
        """The best candidates, with or without conditions. Each one's members are set aside for the next."""
        search = self
        for _ in range(most):
            found = search._in_pairs() if conditional else search._alone()
            best = sorted((c for c in found if c.z > _PROMISING), key=lambda c: -c.quality)[:3]
            if not best:
                return
            chosen = max(map(search._refine, best), key=lambda c: c.quality) if conditional else best[0]
            yield chosen
            search = search.without(chosen)

    def without(self, candidate: Hypothesis) -> Self:
        members = (self.cells(candidate) // 2 == 1) & self.within(candidate.conditions)
        return replace(self, rows=self.rows[~members])

    def _partitions(self) -> Iterator[tuple[np.ndarray, list[tuple[Hypothesis, np.ndarray]]]]:
        """For each choice of attributes: the rows where they are known, and their largest groups."""
        count = len(self.groups)
        sizes = (1, 2, 3) if count <= 5 else (1, 2)
        for attributes in (c for size in sizes for c in itertools.combinations(range(count), size)):
            codes = self.groups[list(attributes)][:, self.rows]
            known = codes.min(axis=0) >= 0
            cell, first = combine(list(codes))
            counts = np.bincount(cell, known)
            largest = [c for c in np.argsort(-counts, kind="stable")[:_MOST_GROUPS] if counts[c] >= MIN_ROWS]
            levels = codes[:, first].T
            yield known, [(Hypothesis(attributes, tuple(levels[c].tolist())), cell == c) for c in largest]

    def _alone(self) -> Iterator[Hypothesis]:
        for _, groups in self._partitions():
            yield from (group._replace(z=float(gap_z(self.counts(group)))) for group, _ in groups)

    def _in_pairs(self) -> Iterator[Hypothesis]:
        """Each group under the one or two conditions where it does worst."""
        paired = self._paired()
        if not paired:
            return
        meets = np.array([self.columns[column].meets(i, self.rows) for column, i in paired]).T.copy()
        adverse = self.adverse[self.rows]
        pairs = np.triu_indices(len(paired))

        def together(chosen: np.ndarray) -> np.ndarray:
            parts = (meets[chosen & (adverse == side)].astype(np.float32) for side in (0, 1))
            return np.array([(part.T @ part)[pairs] for part in parts])

        everybody = together(np.ones(len(adverse), dtype=bool))
        for known, groups in self._partitions():
            total = everybody - together(~known)
            for group, member in groups:
                own = together(member)
                z = gap_z(np.vstack([total - own, own]), self.counts(group))
                best = np.argmax(_quality(z, len(group.attributes) + 1 + (pairs[0] != pairs[1])))
                conditions = dict.fromkeys(paired[side[best]] for side in pairs)
                yield group._replace(conditions=tuple(conditions), z=float(z[best]))

    def _paired(self) -> list[Condition]:
        """The conditions to pair. A wide table keeps those under which some group does worst."""
        conditions = [(place, i) for place, column in enumerate(self.columns) for i in column.coarse]
        if len(conditions) <= _MOST_PAIRED:
            return conditions
        best = [np.full(len(column.table), -np.inf) for column in self.columns]
        for known, groups in self._partitions():
            place = np.where(known, len(groups), len(groups) + 1)  # after the groups: the rest, the unknown
            for position, (_, member) in enumerate(groups):
                place[member] = position
            cells = 2 * place + self.adverse[self.rows]
            size = 2 * (len(groups) + 2)
            whole = _against_peers(np.bincount(cells, minlength=size)[:, None])
            for column, found in zip(self.columns, best, strict=True):
                z = gap_z(_against_peers(column.counts(self.rows, cells, size)), whole)
                np.maximum(found, z.max(axis=0, initial=-np.inf), out=found)
        return sorted(conditions, key=lambda c: -best[c[0]][c[1]])[:_MOST_PAIRED]

    def _one_more(self, candidate: Hypothesis, whole: np.ndarray) -> list[np.ndarray]:
        """For each column, the z-score of adding each of its conditions."""
        inside = self.within(candidate.conditions)
        rows = self.rows[inside]
        cells = self.cells(candidate)[inside]
        return [gap_z(column.counts(rows, cells, 5)[:4], whole) for column in self.columns]

    def _refine(self, candidate: Hypothesis) -> Hypothesis:
        """Drop, replace or add one condition at a time, with fine cut-offs, until nothing improves."""
        whole = self.counts(candidate._replace(conditions=()))
        while True:
            conditions = candidate.conditions
            starts = [conditions[:i] + conditions[i + 1 :] for i in range(len(conditions))]
            if len(conditions) < _MOST_CONDITIONS:
                starts.append(conditions)
            moves = []
            for kept in starts:
                start = candidate._replace(conditions=kept)
                if kept:
                    moves.append(start._replace(z=float(gap_z(self.counts(start), whole))))
                for column, z in enumerate(self._one_more(start, whole)):
                    added = (column, int(z.argmax()))
                    moves.append(start._replace(conditions=(*kept, added), z=float(z.max())))
            best = max(moves, key=lambda move: move.quality)
            if best.quality <= candidate.quality + 1e-6:
                return candidate._replace(conditions=tuple(sorted(conditions)))
            candidate = best
