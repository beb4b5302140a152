"""The predictor: from a caller's table to scores, and from scores to the caller's labels."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing, suggestion
from evenhand.groups import Subgroups
from evenhand.predictor.encoding import Encoder
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import is_table, read_labels, to_frame
from evenhand.rules import find_column
from evenhand.values import key

_JUST_OVER_HALF = float(np.nextafter(0.5, 1))


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """All that a fitted model needs in order to decide, and nothing of how it was trained.

    It is a classifier's ``predictor_``, and what ``load_predictor`` gives. With a built-in learner it
    does not import scikit-learn. It can be pickled, and shared among threads.

    Parameters
    ----------
    columns : list of str
        The columns of the training table.
    named : bool
        Whether that table named them. Those of an array are called x0, x1 and so on.
    encoder : Encoder
        Turns the features into numbers.
    subgroups : Subgroups
        The combinations of sensitive values in the training rows.
    blind : bool
        Whether it decides without the sensitive columns.
    classes : numpy.ndarray
        The two labels, sorted, as the caller spelt them.
    positive : int
        The position of the favourable one.
    favorable_given : bool
        Whether the caller named it. Otherwise the second was taken.
    root : Node
        The node that scores the encoded rows.

    See Also
    --------
    load_predictor : Open the predictor of a saved model.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> predictor = eh.UnmitigatedClassifier(sensitive=data.sensitive).fit(data.X, data.y).predictor_
    >>> predictor.predict_proba(data.X[predictor.required_columns]).shape
    (5273, 2)
    """

    columns: list[str]
    named: bool
    encoder: Encoder
    subgroups: Subgroups
    blind: bool
    classes: np.ndarray
    positive: int
    favorable_given: bool
    root: Node

    @property
    def favorable(self) -> Any:
        """The favourable label."""
        return self.classes.tolist()[self.positive]

    @property
    def required_columns(self) -> list[str]:
        """The columns that ``predict`` reads."""
        return list(dict.fromkeys(self.encoder.names + ([] if self.blind else self.subgroups.columns)))

    @property
    def numeric_columns(self) -> list[str]:
        """Those of the required columns that must hold numbers."""
        numbers = [feature.name for feature in self.encoder.features if feature.kind == "number"]
        cuts = [each.column for each in self.subgroups.attributes if each.split and each.split.rule.is_cut]
        return [name for name in self.required_columns if name in numbers + cuts]

    def find_columns(self, columns: Collection[str]) -> list[str]:
        """Find the required columns in a table, whatever their letter case.

        Parameters
        ----------
        columns : collection of str
            The table's columns. All that it lacks are named in one error.

        Returns
        -------
        list of str
            The table's own names for the required columns.
        """
        present = {key(name) for name in columns}
        if missing := [name for name in self.required_columns if key(name) not in present]:
            raise InputError(
                f"The table lacks {listing(missing)}, which the model needs. {suggestion(missing[0], columns)}"
            )
        return [find_column(name, columns) for name in self.required_columns]

    def frame(self, X: Any) -> pd.DataFrame:
        """Give new rows as a frame with named columns.

        Parameters
        ----------
        X : table, path or array
            An array holds all the training columns or, for a blind model, all but the sensitive ones.

        Returns
        -------
        pandas.DataFrame
            The rows, numbered from 0.
        """
        frame = to_frame(X)
        if is_table(X):
            return frame
        if frame.shape[1] == len(self.columns):
            return frame.set_axis(self.columns, axis=1)
        if self.blind and frame.shape[1] == len(self.encoder.features):
            return frame.set_axis(self.encoder.names, axis=1)
        raise InputError(
            f"X has {frame.shape[1]} features, but evenhand is expecting {len(self.columns)} features as input."
        )

    def encode(self, X: Any, y: Any = None) -> Rows:
        """Put new rows in the form that nodes and methods work on.

        Parameters
        ----------
        X : table, path or array
            The rows.
        y : array-like, optional
            Their labels. With them, the rows also carry their subgroups.

        Returns
        -------
        Rows
            The encoded rows.
        """
        frame = self.frame(X)
        self.find_columns(frame.columns)
        groups = None if self.blind and y is None else self.subgroups.codes(frame)
        labels = None if y is None else read_labels(y, self.favorable, len(frame), must_know=True)[2]
        raw = frame if self.root.raw_columns else None
        return Rows(self.encoder, self.encoder.encode(frame), groups, labels, raw=raw)

    def score_rows(self, rows: Rows, n_jobs: int | None = -1) -> np.ndarray:
        """Score encoded rows.

        Parameters
        ----------
        rows : Rows
            From ``encode``.
        n_jobs : int, default=-1
            How many cores to use; -1 is all.

        Returns
        -------
        numpy.ndarray
            The score of the favourable class. Over 0.5 is a favourable decision.
        """
        score = self.root.score(rows, n_jobs) if len(rows) else np.empty(0)
        return np.where(score == 0.5, _JUST_OVER_HALF, score)

    def class_positions(self, scores: np.ndarray) -> np.ndarray:
        """Give the decision that each score leads to.

        Parameters
        ----------
        scores : numpy.ndarray
            Scores of the favourable class.

        Returns
        -------
        numpy.ndarray
            Positions in ``classes``.
        """
        return np.where(scores >= 0.5, self.positive, 1 - self.positive)

    def predict(self, X: Any, *, n_jobs: int | None = -1) -> np.ndarray:
        """Decide on each row.

        Parameters
        ----------
        X : table, path or array
            The rows, with the required columns.
        n_jobs : int, default=-1
            How many cores to use; -1 is all.

        Returns
        -------
        numpy.ndarray
            The decisions, in the caller's own labels.
        """
        return self.classes[self.class_positions(self.score_rows(self.encode(X), n_jobs))]

    def predict_proba(self, X: Any, *, n_jobs: int | None = -1) -> np.ndarray:
        """Score each row. After mitigation a score ranks people, but is not calibrated.

        Parameters
        ----------
        X : table, path or array
            The rows, with the required columns.
        n_jobs : int, default=-1
            How many cores to use; -1 is all.

        Returns
        -------
        numpy.ndarray
            One column for each of ``classes``.
        """
        score = self.score_rows(self.encode(X), n_jobs)
        return np.column_stack([1 - score, score] if self.positive else [score, 1 - score])


def predictor_of(model: Any) -> Predictor | None:
    """The predictor that a model is or holds, or None for a model from elsewhere."""
    if hasattr(model, "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
        raise InputError("The model has not been fitted.")
    found = getattr(model, "predictor_", model)
    return found if isinstance(found, Predictor) else None
