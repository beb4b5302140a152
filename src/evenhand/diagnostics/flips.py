"""How many decisions change with a sensitive value: alone (the flip test), or with all that it causes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.auditing.records import records
from evenhand.diagnostics.graph import Graph
from evenhand.diagnostics.scorer import Scorer
from evenhand.diagnostics.structural import ASSUMPTIONS, StructuralModel, as_categories
from evenhand.groups import Subgroups
from evenhand.measures.intervals import Share
from evenhand.methods.base import FairClassifier
from evenhand.preparing.inputs import to_frame
from evenhand.progress import track
from evenhand.rules import sensitive_rules

Score = Callable[[pd.DataFrame], np.ndarray]

MOST_ROWS = 50_000  #: a longer table is sampled
MOST_VALUES = 10  #: people are moved to this many of an attribute's largest groups


def flip_test(
    model: Any, X: Any, sensitive: str | Sequence[str], *, favorable: Any = None, seed: int = 0
) -> dict[str, dict[str, Any]]:
    """For each attribute, the share of people whose decision changes if only that value does.

    ``model`` is anything with ``predict``. For a rule such as ``age>25``, people get the commonest value
    on the other side. A model that never reads the attribute has no flips, whatever proxies it uses.
    """
    frame = to_frame(X)
    subgroups, groups = Subgroups.fit(frame, sensitive_rules(sensitive, frame.columns))
    return Flips(frame, subgroups, groups, seed).of_model(Scorer.of(model, favorable))


def counterfactual_fairness(
    model: Any, X: Any, sensitive: str | Sequence[str], graph: Any, *, favorable: Any = None, seed: int = 0
) -> dict[str, Any]:
    """As ``flip_test``, but everything that the attribute causes in ``graph`` changes with it."""
    frame = to_frame(X)
    subgroups, groups = Subgroups.fit(frame, sensitive_rules(sensitive, frame.columns))
    flips = Flips(frame, subgroups, groups, seed)
    return flips.along(Graph.parse(graph, frame.columns), Scorer.of(model, favorable))


class Flips:
    """Moves people from their own group to each other group."""

    def __init__(self, frame: pd.DataFrame, subgroups: Subgroups, groups: np.ndarray, seed: int) -> None:
        self.frame, self.subgroups, self.seed = frame, subgroups, seed
        self.codes = subgroups.table[groups]
        self.rows = np.sort(np.random.default_rng(seed).permutation(len(frame))[:MOST_ROWS])

    def of_model(self, scorer: Scorer) -> dict[str, dict[str, Any]]:
        return {name: self._moves(name, scorer, None) for name in self.subgroups.columns}

    def along(self, graph: Graph, judge: Scorer | str) -> dict[str, Any]:
        """Counterfactual changes, judged by a model or by the graph's own 0/1 column of that name."""
        causes = [name for name in self.subgroups.columns if name in graph.parents]
        causes = causes or [graph.node(self.subgroups.columns[0])]
        named = [a.column for a in self.subgroups.attributes if not (a.split and a.split.rule.is_cut)]
        model = StructuralModel(as_categories(self.frame, named), graph, causes, self.seed)
        moves = {name: self._moves(name, judge, model) for name in causes}
        return {"attributes": moves, "equations": model.forms, "assumptions": list(ASSUMPTIONS)}

    def _moves(self, name: str, judge: Scorer | str, model: StructuralModel | None) -> dict[str, Any]:
        position = self.subgroups.columns.index(name)
        attribute, codes = self.subgroups.attributes[position], self.codes[:, position]
        score: Score = judge.scores if isinstance(judge, Scorer) else lambda f: f[judge].to_numpy(dtype=float)
        people, own = self.frame.iloc[self.rows], codes[self.rows]
        before, sizes = score(people), np.bincount(codes[codes >= 0])
        tried, changed, moves = np.zeros(len(own), dtype=bool), np.zeros(len(own), dtype=bool), []
        largest = np.argsort(-sizes, kind="stable")[: min(MOST_VALUES, np.count_nonzero(sizes))]
        for level in track(largest, f"Changing {name}", len(largest)):
            moved = (own >= 0) & (own != level) & ~np.isnan(before) & self._possible(judge, position, level)
            if not moved.any():
                continue
            edited = self._edited(people[moved], name, codes == level)
            after = score(model.propagate(people[moved], edited, [name]) if model else edited)
            turn, shift = (after >= 0.5).astype(int) - (before[moved] >= 0.5), after - before[moved]
            tried |= moved
            changed[moved] |= turn != 0
            for origin in np.intersect1d(own[moved], largest):
                mine = own[moved] == origin
                ends = {"from": attribute.name(origin), "to": attribute.name(level), "n": int(mine.sum())}
                turns = {"gained": int((turn[mine] > 0).sum()), "lost": int((turn[mine] < 0).sum())}
                moves.append({**ends, **turns, "score_change": float(shift[mine].mean())})
        share = records({"share": Share.of([changed.sum()], [tried.sum()]).wilson()})[0]
        return {"n": int(tried.sum()), "changed": int(changed.sum()), **share, "moves": moves}

    def _edited(self, people: pd.DataFrame, name: str, members: np.ndarray) -> pd.DataFrame:
        """The people with a group's commonest value (the middle one in a tie), in the column's type."""
        values = self.frame[name][members]
        commonest = values.mode()
        example = values[values == commonest.iloc[len(commonest) // 2]]
        edited = people.copy()
        edited[name] = example.iloc[np.zeros(len(people), dtype=int)].set_axis(people.index)
        return edited

    def _possible(self, judge: Scorer | str, position: int, level: int) -> np.ndarray:
        """A model that decides by group cannot be asked about a combination that nobody has."""
        if not (isinstance(judge, Scorer) and isinstance(judge.model, FairClassifier)) or judge.model.blind:
            return np.ones(len(self.rows), dtype=bool)
        moved = self.codes[self.rows]
        moved[:, position] = level
        return pd.MultiIndex.from_arrays(moved.T).isin(list(map(tuple, self.subgroups.table)))
