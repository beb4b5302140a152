"""Sums keyed by group values: all that an audit needs of a table."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.errors import InputError
from evenhand.groups import Attribute, Subgroups, combine
from evenhand.measures.rates import KINDS, Tally
from evenhand.results import Favourable
from evenhand.rules import Rule
from evenhand.values import key


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """People counted by group, stratum, decision and label. Get them from ``AuditResult.counts``.

    Counts of several tables add up to those of all their rows, whichever groups each holds, and
    ``audit`` takes the sum. The measures of a score are not kept.

    Examples
    --------
    >>> import evenhand as eh
    >>> people = eh.datasets.load("german").frame
    >>> early, late = (eh.audit(part, "sex", "credit=good") for part in (people[:400], people[400:]))
    >>> eh.audit(early.counts + late.counts).rows
    1000
    """

    keys: list[Attribute]  #: the sensitive attributes, then the strata
    sensitive: int  #: how many of the keys are sensitive attributes
    codes: np.ndarray  #: for each key, each cell's position among its names; -1 is a blank
    kind: np.ndarray  #: each cell's decision and label, as one of ``KINDS``
    sums: Mapping[str, np.ndarray]  #: each cell's people and, with weights, their weight and its square
    favourable: Favourable
    rules: Mapping[str, Any] = field(default_factory=dict)
    rows_read: int = 0
    undecided: int = 0  #: people with a blank decision, who are in no cell
    notes: Sequence[str] = ()

    @property
    def people(self) -> np.ndarray:
        """How many people each cell holds."""
        return self.sums["people"]

    def __add__(self, other: Counts) -> Counts:
        if not isinstance(other, Counts):
            return NotImplemented
        if self._meaning() != other._meaning():
            raise InputError(
                "Only counts with the same sensitive columns, strata, outcomes and weighting add up."
            )
        merged = [_merged(self, other, position) for position in range(len(self.keys))]
        codes = np.array([column for _, column in merged])
        kind = np.r_[self.kind, other.kind]
        cell, first = combine([*codes, kind])
        return replace(
            self,
            keys=[attribute for attribute, _ in merged],
            codes=codes[:, first],
            kind=kind[first],
            sums={name: np.bincount(cell, np.r_[own, other.sums[name]]) for name, own in self.sums.items()},
            rows_read=self.rows_read + other.rows_read,
            undecided=self.undecided + other.undecided,
            notes=list(dict.fromkeys([*self.notes, *other.notes, *(n for a, _ in merged for n in a.notes)])),
        )

    def __radd__(self, other: Any) -> Counts:
        return self if other == 0 else NotImplemented  # so that sum() works

    def _meaning(self) -> list[Any]:
        keys = [(key(each.column), each.split and key(each.split.inside)) for each in self.keys]
        return [keys, self.sensitive, [key(words) for words in self.favourable.values()], set(self.sums)]

    def __repr__(self) -> str:
        return (
            f"<Counts of {self.people.sum():,.0f} people by {', '.join(each.column for each in self.keys)}>"
        )

    def tally(self, codes: Any = 0, size: int = 1) -> Tally:
        """Add the cells up into groups.

        Parameters
        ----------
        codes : array of int, default=0
            Each cell's group; -1 leaves it out. By default, all are one group.
        size : int, default=1
            How many groups there are.

        Returns
        -------
        Tally
            The sums by group, decision and label.
        """
        sums = (self.sums.get(name) for name in ("people", "weight", "square"))
        return Tally.summed(codes + 1, size + 1, self.kind, *sums)[1:]

    @property
    def fingerprint(self) -> str:
        """A hash of the counts that no row order, spelling or engine changes."""
        codes, first = combine(list(self.codes))
        tally = self.tally(codes, len(first))
        digest = hashlib.sha256(json.dumps([list(map(key, each.names)) for each in self.keys]).encode())
        digest.update(self.codes[:, first].astype("<i8").tobytes())
        digest.update(tally.people.astype("<i8").tobytes() + tally.weight.astype("<f4").tobytes())
        return digest.hexdigest()[:16]


def model_counts(subgroups: Subgroups, tally: Tally, favourable: str) -> Counts:
    """A model's decisions, already tallied by subgroup against the labels."""
    group, kind = np.divmod(np.arange(tally.people.size), len(KINDS))
    keys = subgroups.attributes
    words = Favourable(decision=favourable, label=favourable)
    return Counts(keys, len(keys), subgroups.table[group].T, kind, {"people": tally.people.ravel()}, words)


def _merged(first: Counts, second: Counts, position: int) -> tuple[Attribute, np.ndarray]:
    """One key with the values of both, and the codes of both sets of cells in it."""
    own, other = first.keys[position], second.keys[position]
    shift = 0 if own.split else len(own.names)
    codes = np.r_[first.codes[position], second.codes[position] + shift * (second.codes[position] >= 0)]
    if own.split:
        return own, codes
    names = [*own.names, *other.names]
    sizes = np.bincount(codes + 1, np.r_[first.people, second.people], len(names) + 1)[1:]
    both = Attribute.fit(Rule(own.column), names, sizes, numeric=False)
    return both, both.codes([*names, None])[codes]
