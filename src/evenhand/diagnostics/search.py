"""The search for a sensitive group that fares badly in one setting, such as "region = North and age <= 30".

Such a group can be invisible in every single column, so no search that grows one condition at a time is
sure to reach it. Here every group is tried in every pair of conditions, by Gram matrices, and the best
is then refined.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evenhand.diagnostics.conditions import MIN_ROWS, Conditions
from evenhand.groups import combine
from evenhand.measures.intervals import divide

_PENALTY, _DISCOUNT = 9.0, 0.8
_BROADEST = 0.75  #: a setting that holds more of a group than this only restates the group
_PROMISING = 2.5  #: a candidate with a lower z-score is not worth a share of the test's level
_MOST_PAIRED, _MOST_GROUPS, _MOST_CONDITIONS, _MOST_ATTRIBUTES = 400, 40, 3, 3

Condition = tuple[int, int]  #: a column, and one of its conditions


class Candidate(NamedTuple):
    attributes: tuple[int, ...]
    levels: tuple[int, ...]
    setting: tuple[Condition, ...] = ()
    z: float = 0.0

    @property
    def merit(self) -> float:
        return float(_merit(self.z, len(self.attributes) + len(self.setting)))


def _merit(z: Any, length: Any) -> Any:
    """One more condition must raise the squared z-score by more than chance would, and by a good part."""
    return z * np.abs(z) * _DISCOUNT ** (length - 1) - _PENALTY * length


def gap_z(counts: np.ndarray, whole: np.ndarray | None = None, least: int = MIN_ROWS) -> np.ndarray:
    """How far a group is behind its peers, in standard errors; minus infinity if either side is too small.

    ``counts`` starts with four entries: peers who fared well and badly, then members likewise. Given the
    ``whole`` table's counts, the gap must also stand out from the group's gap overall.
    """

    def gap_and_variance(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        peers, members = cells[0] + cells[1], cells[2] + cells[3]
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


@dataclass
class Search:
    """Some rows, and who among them fared badly."""

    groups: np.ndarray  #: one row per attribute, holding every person's group or -1
    columns: list[Conditions]
    bad: np.ndarray
    rows: np.ndarray

    def kinds(self, candidate: Candidate) -> np.ndarray:
        """Each row's entry in the counts of ``gap_z``, or 4 if its group is unknown."""
        codes = self.groups[list(candidate.attributes)][:, self.rows]
        member = (codes == np.array(candidate.levels)[:, None]).all(axis=0)
        return np.where((codes >= 0).all(axis=0), 2 * member + self.bad[self.rows], 4)

    def within(self, setting: tuple[Condition, ...]) -> np.ndarray:
        inside = np.ones(len(self.rows), dtype=bool)
        for column, condition in setting:
            inside &= self.columns[column].meets(condition, self.rows)
        return inside

    def counts(self, candidate: Candidate) -> np.ndarray:
        return np.bincount(self.kinds(candidate)[self.within(candidate.setting)], minlength=5)[:4]

    def candidates(self, *, settings: bool, most: int) -> Iterator[Candidate]:
        """The best candidates, with or without settings. Each one's members are set aside for the next."""
        search = self
        for _ in range(most):
            found = search._in_pairs() if settings else search._alone()
            best = sorted((c for c in found if c.z > _PROMISING), key=lambda c: -c.merit)[:3]
            if not best:
                return
            chosen = max(map(search._refine, best), key=lambda c: c.merit) if settings else best[0]
            yield chosen
            search = search.without(chosen)

    def without(self, candidate: Candidate) -> Search:
        members = (self.kinds(candidate) // 2 == 1) & self.within(candidate.setting)
        return dataclasses.replace(self, rows=self.rows[~members])

    def _partitions(self) -> Iterator[tuple[np.ndarray, list[tuple[Candidate, np.ndarray]]]]:
        """For each choice of attributes: the rows where they are known, and their largest groups."""
        sizes = range(1, _MOST_ATTRIBUTES + 1 - (len(self.groups) > 5))
        for attributes in (
            c for size in sizes for c in itertools.combinations(range(len(self.groups)), size)
        ):
            codes = self.groups[list(attributes)][:, self.rows]
            known = codes.min(axis=0) >= 0
            cell, first = combine(list(codes))
            counts = np.bincount(cell, known)
            largest = [c for c in np.argsort(-counts, kind="stable")[:_MOST_GROUPS] if counts[c] >= MIN_ROWS]
            yield (
                known,
                [(Candidate(attributes, tuple(codes[:, first[c]].tolist())), cell == c) for c in largest],
            )

    def _alone(self) -> Iterator[Candidate]:
        for _, groups in self._partitions():
            yield from (group._replace(z=float(gap_z(self.counts(group)))) for group, _ in groups)

    def _in_pairs(self) -> Iterator[Candidate]:
        """Each group in the setting of one or two conditions where it does worst."""
        conditions = self._paired()
        if not conditions:
            return
        meets = np.array([self.columns[column].meets(i, self.rows) for column, i in conditions]).T.copy()
        bad, pairs = self.bad[self.rows], np.triu_indices(len(conditions))

        def together(chosen: np.ndarray) -> np.ndarray:
            parts = (meets[chosen & (bad == side)].astype(np.float32) for side in (0, 1))
            return np.array([(part.T @ part)[pairs] for part in parts])

        everybody = together(np.ones(len(bad), dtype=bool))
        for known, groups in self._partitions():
            total = everybody - together(~known)
            for group, member in groups:
                own = together(member)
                z = gap_z(np.vstack([total - own, own]), self.counts(group))
                best = np.argmax(_merit(z, len(group.attributes) + 1 + (pairs[0] != pairs[1])))
                setting = dict.fromkeys(conditions[side[best]] for side in pairs)
                yield group._replace(setting=tuple(setting), z=float(z[best]))

    def _paired(self) -> list[Condition]:
        """The conditions to pair. A wide table keeps those under which some group does worst."""
        conditions = [(place, i) for place, column in enumerate(self.columns) for i in column.coarse]
        if len(conditions) <= _MOST_PAIRED:
            return conditions
        best = [np.full(len(column.table), -np.inf) for column in self.columns]
        bins = [column.bins[self.rows] for column in self.columns]
        for known, groups in self._partitions():
            place = np.where(known, len(groups), len(groups) + 1)  # after the groups: the rest, the unknown
            for position, (_, member) in enumerate(groups):
                place[member] = position
            cell = 2 * place + self.bad[self.rows]
            for column, own, found in zip(self.columns, bins, best, strict=True):
                width = column.table.shape[1]
                counts = np.bincount(cell * width + own, minlength=2 * (len(groups) + 2) * width)
                counts = counts.reshape(-1, 2, width)[:-1].swapaxes(0, 1).astype(float)
                counts = np.vstack([counts.sum(axis=1, keepdims=True) - counts, counts])[:, :-1]
                z = gap_z(counts @ column.table.T, counts.sum(axis=2, keepdims=True))
                np.maximum(found, z.max(axis=0, initial=-np.inf), out=found)
        return sorted(conditions, key=lambda c: -best[c[0]][c[1]])[:_MOST_PAIRED]

    def _one_more(self, candidate: Candidate) -> Iterator[np.ndarray]:
        """For each column, the z-score of adding each of its conditions."""
        kinds, inside = self.kinds(candidate), self.within(candidate.setting)
        whole, rows, kinds = np.bincount(kinds, minlength=5)[:4], self.rows[inside], kinds[inside]
        for column in self.columns:
            width = column.table.shape[1]
            counts = np.bincount(kinds * width + column.bins[rows], minlength=5 * width).reshape(5, width)
            yield gap_z(counts[:4].astype(float) @ column.table.T, whole)

    def _refine(self, candidate: Candidate) -> Candidate:
        """Drop, replace or add one condition at a time, with fine cut-offs, until nothing improves."""
        whole = self.counts(candidate._replace(setting=()))
        while True:
            setting, moves = candidate.setting, []
            shorter = [setting[:i] + setting[i + 1 :] for i in range(len(setting))]
            for kept in shorter + [setting] * (len(setting) < _MOST_CONDITIONS):
                start = candidate._replace(setting=kept)
                if kept:
                    moves.append(start._replace(z=float(gap_z(self.counts(start), whole))))
                for column, z in enumerate(self._one_more(start)):
                    moves.append(start._replace(setting=(*kept, (column, int(z.argmax()))), z=float(z.max())))
            best = max(moves, key=lambda move: move.merit)
            if best.merit <= candidate.merit + 1e-6:
                return candidate._replace(setting=tuple(sorted(setting)))
            candidate = best
