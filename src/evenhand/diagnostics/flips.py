"""How many decisions change with a sensitive value: alone (the flip test), or with all that it causes."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.diagnostics.finding import flips_in_words
from evenhand.diagnostics.graph import Graph
from evenhand.diagnostics.request import ExamineRequest
from evenhand.diagnostics.results import CounterfactualFairness, CounterfactualFlips, Flips, FlipTest, Move
from evenhand.diagnostics.scorer import Scorer
from evenhand.diagnostics.structural import ASSUMPTIONS, StructuralModel
from evenhand.errors import listing
from evenhand.measures.intervals import Share
from evenhand.measures.records import records
from evenhand.preparing import prepare
from evenhand.preparing.people import People
from evenhand.preparing.request import Names
from evenhand.progress import track
from evenhand.results import Favourable, Provenance

MOST_ROWS = 50_000  #: a longer table is sampled
MOST_VALUES = 10  #: people are moved to this many of an attribute's largest groups


def flip_test(
    model: Any, X: Any, sensitive: Names | None = None, *, favorable: Any = None, seed: int = 0
) -> FlipTest:
    """Count the people whose decision changes if only a sensitive value does.

    For a rule such as ``age>25``, people get the commonest value on the other side. A model that never
    reads the attribute has no flips, whatever proxies it uses.

    Parameters
    ----------
    model : estimator or path
        Anything with ``predict``, or a saved model.
    X : table, path or Dataset
        The people, with their sensitive columns.
    sensitive : str or sequence of str, optional
        Column rules such as ``"race"`` or ``"age>25"``. Only a bundled data set needs none.
    favorable : object, optional
        The model's favourable class, if it is from elsewhere and does not predict 0 and 1.
    seed : int, default=0
        It picks the 50,000 people of a longer table.

    Returns
    -------
    FlipTest
        The finding, and each attribute's figures under its name.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("german")
    >>> model = eh.UnmitigatedClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> eh.flip_test(model, data.X, "sex")["sex"].changed
    0
    """
    request = ExamineRequest.of(locals())
    intervention, shared = _prepared(request)
    flips = intervention.alone()
    finding = (
        flips_in_words(flips, "alone", "decisions") + " Bias through proxies does not show in this test."
    )
    return FlipTest(finding=finding, attributes=flips, notes=intervention.people.notes, **shared)


def counterfactual_fairness(
    model: Any, X: Any, sensitive: Names | None, graph: Any, *, favorable: Any = None, seed: int = 0
) -> CounterfactualFairness:
    """Count the people whose decision changes if a sensitive value does, with all that it causes.

    This is the flip test on the counterfactuals of Kusner et al. (2017).

    Parameters
    ----------
    model : estimator or path
        Anything with ``predict``, or a saved model.
    X : table, path or Dataset
        The people, with their sensitive columns.
    sensitive : str, sequence of str or None
        Column rules such as ``"race"`` or ``"age>25"``. None takes a bundled data set's own.
    graph : str or sequence
        Causal edges between columns, each as ``"sex -> job"`` or ``("sex", "job")``.
    favorable : object, optional
        The model's favourable class, if it is from elsewhere and does not predict 0 and 1.
    seed : int, default=0
        It fixes every sample, and the noise drawn for categories.

    Returns
    -------
    CounterfactualFairness
        The finding, each attribute's figures, and the assumptions that they rest on.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("german")
    >>> model = eh.UnmitigatedClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> changes = eh.counterfactual_fairness(model, data.X, "sex", "sex -> housing")
    >>> changes.attributes["sex"].changed > 0
    True
    """
    request = ExamineRequest.of(locals())
    intervention, shared = _prepared(request)
    flips, notes = intervention.along(Graph.parse(graph, intervention.people.frame.columns))
    finding = flips_in_words(flips.attributes, "with all that it causes", "decisions")
    finding += " This holds only if the graph is right."
    return CounterfactualFairness(finding=finding, notes=intervention.people.notes + notes, **flips, **shared)


class Intervention:
    """Moves people from their own group to each other group.

    ``outcome`` is the model that decides on them, or the name of a column of 0 and 1 in the graph.
    """

    def __init__(self, people: People, outcome: Scorer | str, seed: int) -> None:
        self.people = people
        self.outcome = outcome
        self.seed = seed
        self.codes = people.subgroups.table[people.groups]
        self.rows = np.sort(np.random.default_rng(seed).permutation(len(people.frame))[:MOST_ROWS])

    def alone(self) -> dict[str, Flips]:
        return {name: self._flips(name, None) for name in self.people.subgroups.columns}

    def along(self, graph: Graph) -> tuple[CounterfactualFlips, list[str]]:
        """The flips when the attributes' effects change too, and a note on attributes that the graph lacks."""
        subgroups = self.people.subgroups
        causes = [name for name in subgroups.columns if name in graph.parents]
        causes = causes or [graph.node(subgroups.columns[0])]  # which refuses it
        absent = [name for name in subgroups.columns if name not in causes]
        # Group codes such as 1, 2 and 3 are names, not amounts.
        named = {a.column: "category" for a in subgroups.attributes if not (a.split and a.split.rule.is_cut)}
        model = StructuralModel(self.people.frame.astype(named), graph, causes, self.seed)
        flips = {name: self._flips(name, model) for name in causes}
        notes = [f"The graph says nothing of {listing(absent)}."] if absent else []
        return CounterfactualFlips(attributes=flips, equations=model.forms, assumptions=ASSUMPTIONS), notes

    def _scores(self, frame: pd.DataFrame) -> np.ndarray:
        if isinstance(self.outcome, str):
            return frame[self.outcome].to_numpy(dtype=float)
        return self.outcome.scores(frame)

    def _flips(self, name: str, model: StructuralModel | None) -> Flips:
        position = self.people.subgroups.columns.index(name)
        attribute = self.people.subgroups.attributes[position]
        codes = self.codes[:, position]
        sample = self.people.frame.iloc[self.rows]
        own = codes[self.rows]
        before = self._scores(sample)
        sizes = np.bincount(codes[codes >= 0])
        largest = np.argsort(-sizes, kind="stable")[: min(MOST_VALUES, np.count_nonzero(sizes))]
        tried, changed = np.zeros((2, len(own)), dtype=bool)
        moves = []
        for level in track(largest, f"Changing {name}", len(largest)):
            moved = (own >= 0) & (own != level) & ~np.isnan(before) & self._possible(position, level)
            if not moved.any():
                continue
            edited = self._edited(sample[moved], name, codes == level)
            after = self._scores(model.propagate(sample[moved], edited, [name]) if model else edited)
            flip = (after >= 0.5).astype(int) - (before[moved] >= 0.5)
            tried |= moved
            changed[moved] |= flip != 0
            for origin in np.intersect1d(own[moved], largest):
                members = own[moved] == origin
                move = Move(
                    origin=attribute.name(origin),
                    to=attribute.name(level),
                    n=members.sum(),
                    gained=(flip[members] > 0).sum(),
                    lost=(flip[members] < 0).sum(),
                    score_change=(after - before[moved])[members].mean(),
                )
                moves.append(move)
        (share,) = records({"share": Share.of([changed.sum()], [tried.sum()]).wilson()})
        return Flips(n=tried.sum(), changed=changed.sum(), moves=moves, **share)

    def _edited(self, frame: pd.DataFrame, name: str, members: np.ndarray) -> pd.DataFrame:
        """The people with a group's commonest value (the middle one in a tie), in the column's type."""
        values = self.people.frame[name][members]
        commonest = values.mode()
        example = values[values == commonest.iloc[len(commonest) // 2]]
        edited = frame.copy()
        edited[name] = example.iloc[np.zeros(len(frame), dtype=int)].set_axis(frame.index)
        return edited

    def _possible(self, position: int, level: int) -> np.ndarray:
        """A model that decides by group cannot be asked about a combination that nobody has."""
        if isinstance(self.outcome, str) or not self.outcome.predictor or self.outcome.predictor.blind:
            return np.ones(len(self.rows), dtype=bool)
        moved = self.codes[self.rows]
        moved[:, position] = level
        return pd.MultiIndex.from_arrays(moved.T).isin(list(map(tuple, self.people.subgroups.table)))


def _prepared(request: ExamineRequest) -> tuple[Intervention, dict[str, Any]]:
    """The intervention on the request's model, and the fields that say what a result was made from."""
    with prepare(request) as prepared:
        scorer = request.scorer(prepared.selection)
        people = prepared.people()
    return Intervention(people, scorer, request.seed), {
        "favourable": Favourable(decision=f"the model predicts {scorer.favorable}"),
        "provenance": Provenance(model=type(scorer.model).__name__, seed=request.seed),
        "inputs": request.inputs,
    }
