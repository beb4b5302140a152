"""A structural model with additive noise, fitted along the user's graph (Kusner et al. 2017)."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.diagnostics.graph import Graph
from evenhand.errors import InputError, suggestion
from evenhand.methods.learners.boosting import Growing
from evenhand.predictor.encoding import Encoder
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import to_frame
from evenhand.quiet import without_convergence_warnings
from evenhand.rules import find_column

#: From a node's values, its causes as they were and its causes as they would be, to its new values.
Equation = Callable[[np.ndarray, Rows, Rows], np.ndarray]

ASSUMPTIONS = [
    "The graph is right and complete: no two of its columns have a common cause that it leaves out.",
    "Each number is a function of its causes plus noise that is independent of them and stays with the "
    "person. The function is linear, unless boosting predicts unseen rows clearly better.",
    "Each category is the one with the highest linear score plus Gumbel noise (Oberst and Sontag 2019). The "
    "data cannot tell that noise exactly, so one seeded draw that agrees with the row is used.",
    "Blanks, and columns that the attribute does not reach in the graph, stay as they are.",
]
_MOST_FITTED = 50_000
_MOST_CATEGORIES = 100


class StructuralModel:
    """One equation for each column that the given causes reach."""

    def __init__(self, frame: pd.DataFrame, graph: Graph, causes: Sequence[str], seed: int = 0) -> None:
        self.graph = graph
        if len(frame) > _MOST_FITTED:
            frame = frame.sample(_MOST_FITTED, random_state=seed)
        self.encoder, features = Encoder.fit(frame[list(graph.parents)])
        self.places = {name: position for position, name in enumerate(self.encoder.names)}
        self.equations: dict[str, Equation] = {}
        self.forms: dict[str, str] = {}
        for node in dict.fromkeys(node for cause in causes for node in graph.descendants([cause])):
            rows = self._causes(node, features).replace(y=features[:, self.places[node]])
            rows = rows.take(~np.isnan(rows.y))
            count = len(np.unique(rows.y))
            is_category = self.encoder.features[self.places[node]].is_category
            if count == 0 or (is_category and count > _MOST_CATEGORIES):
                raise InputError(f"The node {node!r} must hold numbers or at most 100 repeated categories.")
            fit = _choice if count > 1 and (is_category or count == 2) else _number
            self.forms[node], self.equations[node] = fit(rows, seed)

    def _causes(self, node: str, features: np.ndarray) -> Rows:
        places = [self.places[parent] for parent in self.graph.parents[node]]
        return Rows(Encoder([self.encoder.features[place] for place in places]), features[:, places])

    def propagate(self, frame: pd.DataFrame, edited: pd.DataFrame, causes: Sequence[str]) -> pd.DataFrame:
        """Carry the edits of ``causes`` down the graph, with each person's own noise."""
        actual = self.encoder.encode(frame)
        imagined = self.encoder.encode(edited)
        result = edited.copy()
        for node in self.graph.descendants(causes):
            place = self.places[node]
            before = self._causes(node, actual)
            after = self._causes(node, imagined)
            moved = ~np.isclose(before.features, after.features, 0, 0, equal_nan=True).all(axis=1)
            moved &= ~np.isnan(actual[:, place])
            if moved.any():
                values = self.equations[node](actual[moved, place], before.take(moved), after.take(moved))
                imagined[moved, place] = values
                decoded = self.encoder.features[place].decode(imagined[:, place]).set_axis(frame.index)
                lost = decoded.isna() & frame[node].notna()  # such as a category too rare to be encoded
                result[node] = decoded.astype(object).mask(lost, frame[node]) if lost.any() else decoded
        return result


def _number(rows: Rows, seed: int) -> tuple[str, Equation]:
    from sklearn.linear_model import Ridge

    def linear(part: Rows) -> Callable[[Rows], np.ndarray]:
        model = Ridge(alpha=1e-6, solver="lsqr", tol=1e-12).fit(part.design(), part.y)
        return lambda causes: model.predict(causes.design())

    def boosting(part: Rows) -> Callable[[Rows], np.ndarray]:
        centre = part.y.mean()  # LightGBM keeps its targets in single precision
        model = Growing(part.replace(y=part.y - centre), seed, n_jobs=1, objective="regression").model()
        return lambda causes: model.score(causes) + centre

    fit = linear
    if len(rows) >= 500:
        held = np.random.default_rng(seed).random(len(rows)) < 0.3
        errors = [np.var(rows.y[held] - f(rows.take(~held))(rows.take(held))) for f in (linear, boosting)]
        fit = boosting if errors[1] < 0.97 * errors[0] else linear
    mean = fit(rows)
    return fit.__name__, lambda values, before, after: values + (mean(after) - mean(before))


def _choice(rows: Rows, seed: int) -> tuple[str, Equation]:
    from sklearn.linear_model import LogisticRegression

    values, codes = np.unique(rows.y, return_inverse=True)
    with without_convergence_warnings():
        model = LogisticRegression(max_iter=500).fit(rows.design(), codes)

    def equation(observed: np.ndarray, before: Rows, after: Rows) -> np.ndarray:
        old, new = (np.maximum(model.predict_proba(causes.design()), 1e-300) for causes in (before, after))
        # Gumbel-max as a race of exponential clocks: the observed category rang first, the others later.
        rng = np.random.default_rng([seed, len(values), *np.bincount(codes)])
        later = rng.exponential(size=old.shape) / old * (values != observed[:, None])
        clocks = (rng.exponential(size=(len(old), 1)) + later) * old / new
        return np.where(np.isin(observed, values), values[clocks.argmin(axis=1)], observed)

    return "choice", equation


def counterfactuals(X: Any, graph: Any, changes: Mapping[str, Any], *, seed: int = 0) -> pd.DataFrame:
    """Give the table as it would be, had everybody had some values.

    Each change is carried down the graph with the person's own noise (Kusner et al. 2017).

    Parameters
    ----------
    X : table, path or Dataset
        The people. The graph's equations are fitted on them.
    graph : str or sequence
        Causal edges between columns, each as ``"sex -> job"`` or ``("sex", "job")``.
    changes : mapping
        The value that everybody gets in each of some columns, such as ``{"sex": "F"}``.
    seed : int, default=0
        It fixes every sample, and the noise drawn for categories.

    Returns
    -------
    pandas.DataFrame
        The rows in their order, numbered from 0. A column that no change reaches is as it was.

    Examples
    --------
    >>> import pandas as pd
    >>> import evenhand as eh
    >>> staff = pd.DataFrame({"sex": ["F", "F", "M", "M"], "pay": [10.5, 12.5, 15.5, 17.5]})
    >>> eh.counterfactuals(staff, "sex -> pay", {"sex": "M"}).pay.round(2).tolist()
    [15.5, 17.5, 15.5, 17.5]
    """
    frame = to_frame(X.X if isinstance(X, Dataset) else X)
    parsed = Graph.parse(graph, frame.columns)
    edited = frame.copy()
    causes = [parsed.node(find_column(name, frame.columns)) for name in changes]
    model = StructuralModel(frame, parsed, causes, seed)
    for cause, value in zip(causes, changes.values(), strict=True):
        edited[cause] = value
        feature = model.encoder.features[model.places[cause]]
        if np.isnan(feature.encode(edited[cause][:1])).any():
            hint = suggestion(str(value), feature.levels)
            raise InputError(f"The value {value!r} never occurs in {cause!r}. {hint}")
    return model.propagate(frame, edited, causes)
