"""The base class of every method: it validates, encodes and keeps the shared promises."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from evenhand.errors import EvenhandWarning, InputError, listing, suggestion
from evenhand.groups import Subgroups
from evenhand.methods.learners import Learner, Model
from evenhand.predictor.encoding import Encoder
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import is_table, read_labels, read_weights, to_frame
from evenhand.results import reporter
from evenhand.rules import find_column, sensitive_rules
from evenhand.values import key

MAX_REPEATED_ROWS = 5_000_000
_JUST_OVER_HALF = float(np.nextafter(0.5, 1))


@dataclass(frozen=True)
class About:
    """What a method declares about itself."""

    name: str  #: its name on the command line and in saved models
    stage: str  #: "before", "during" or "after" training
    aim: str  #: the measure that it tries to improve, in words
    paper: str
    blind: bool = True
    needs_favorable: bool = True  #: whether it matters which class is the favourable one
    fractional_weights: bool = False  #: whether ``_fit`` honours ``rows.weight``
    takes_fitted: bool = False  #: whether it can work over a ``FrozenEstimator``


class FairClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose sensitive columns are inside ``X`` and named in the constructor.

    A method sets ``about`` and writes ``_fit``. Unless that leaves one ``model_`` to do the scoring, it
    also writes ``_score``. Fitted attributes hold only what ``evenhand.storable`` allows.

    Attributes
    ----------
    classes_ : the two labels, sorted, as the caller spelt them.
    favorable_ : the favourable one.
    notes_ : plain sentences on anything degenerate or left out.
    """

    about: ClassVar[About]
    default_learner: ClassVar[str] = "boosting"
    sensitive: Any
    favorable: Any
    random_state: Any
    model_: Model

    @property
    def blind(self) -> bool:
        """Whether ``predict`` works without the sensitive columns, and ignores them when present."""
        return self.about.blind

    @property
    def needs_favorable(self) -> bool:
        return self.about.needs_favorable

    def _fit(self, rows: Rows, rng: np.random.Generator) -> np.ndarray | None:
        """Train. A method that has its scores of these rows at hand returns them, to spare a pass."""
        raise NotImplementedError

    def _score(self, rows: Rows) -> np.ndarray:
        """A number from 0 to 1 for each row, from that row alone; 0.5 or more is favourable."""
        return self.model_.score(rows)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on a raw table: text, categories, numbers and gaps.

        A whole-number weight acts exactly as that many copies of its row. Other weights are honoured
        by the methods that can, and refused by the rest.
        """
        self._train(X, y, sample_weight)
        for note in self.degenerate_:
            warnings.warn(note, EvenhandWarning, stacklevel=2)
        return self

    def _train(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit without a warning. Whatever is degenerate is left in ``notes_``."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        rng = _generator(self.random_state)
        self.seed_ = int(rng.integers(2**31 - 1))
        self.notes_: list[str] = []
        self.degenerate_: list[str] = []
        rows = self._training_rows(X, y, sample_weight)
        sample = self._fit(rows, rng)
        if sample is None:
            sample = self._score(rows.take(np.arange(0, len(rows), len(rows) // 2_000 + 1)))
        if np.ptp((sample >= 0.5).astype(int)) == 0:
            self._warn(
                f"The model gave the same decision to all {len(sample):,} training rows it was tried on."
            )
        self.fitted_ = True
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        frame = to_frame(X)
        if len(frame) < 2:
            raise InputError(f"Training needs more than {len(frame)} sample(s).")
        must_know = self.needs_favorable
        self.classes_, self.positive_, labels = read_labels(
            y, self.favorable, len(frame), must_know=must_know
        )
        self.n_features_in_ = frame.shape[1]
        if is_table(X):
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        learner = self._learner()
        if learner.frozen and not self.about.takes_fitted:
            raise InputError(
                f"The method {self.about.name!r} trains its learner, so it cannot take a fitted one."
            )
        weight = read_weights(sample_weight, len(frame))
        if weight is not None:
            kept, weight = self._apply_weights(weight)
            frame, labels = frame.iloc[kept].reset_index(drop=True), labels[kept]
            if np.ptp(labels) == 0:
                raise InputError("The rows with a weight above zero hold one class only; training needs two.")
        self.subgroups_, groups = Subgroups.fit(frame, sensitive_rules(self.sensitive, frame.columns))
        self.notes_ += self.subgroups_.notes
        if self.subgroups_.known.sum() < 2:
            self._warn("The training rows hold only one subgroup, so there is nothing to even out.")
        self.encoder_, features = Encoder.fit(self._feature_columns(frame))
        return Rows(self.encoder_, features, groups, labels, weight, frame if learner.frozen else None)

    def _feature_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        features = frame.drop(columns=self.subgroups_.columns)
        if features.columns.empty:
            raise InputError(
                f"X has {frame.shape[1]} feature(s), all of them sensitive: nothing is left to learn from."
            )
        return features

    def _apply_weights(self, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The rows to train on, with repeats, and whatever weights they still carry."""
        if (weight == np.rint(weight)).all() and weight.sum() <= max(MAX_REPEATED_ROWS, len(weight)):
            return np.repeat(np.arange(len(weight)), weight.astype(int)), None
        if not self.about.fractional_weights:
            raise InputError(
                f"The method {self.about.name!r} takes a sample_weight only as whole numbers of repeats, "
                f"{MAX_REPEATED_ROWS:,} in all at most."
            )
        return np.flatnonzero(weight), weight[weight > 0]

    def _learner(self) -> Learner:
        estimator = getattr(self, "estimator", None)
        return Learner(self.default_learner if estimator is None else estimator, self.seed_, self.favorable_)

    def _warn(self, message: str) -> None:
        """Say that a result is degenerate, both now and in ``notes_``."""
        self.notes_.append(message)
        self.degenerate_.append(message)

    @property
    def favorable_(self) -> Any:
        return self.classes_.tolist()[self.positive_]

    @property
    def required_columns_(self) -> list[str]:
        """The columns that ``predict`` reads."""
        return list(dict.fromkeys(self.encoder_.names + ([] if self.blind else self.subgroups_.columns)))

    @property
    def numeric_columns_(self) -> list[str]:
        """Those of them that must hold numbers."""
        cuts = [
            a.column for a in self.subgroups_.attributes if a.split and a.split.rule.is_cut and not self.blind
        ]
        return list(
            dict.fromkeys(
                [feature.name for feature in self.encoder_.features if feature.kind == "number"] + cuts
            )
        )

    def find_columns(self, columns: Collection[str]) -> list[str]:
        """A table's own names for the required columns. All that it lacks are named in one error."""
        present = {key(name) for name in columns}
        if missing := [name for name in self.required_columns_ if key(name) not in present]:
            raise InputError(
                f"The table lacks {listing(missing)}, which the model needs. {suggestion(missing[0], columns)}"
            )
        return [find_column(name, columns) for name in self.required_columns_]

    def encode(self, X: Any, y: Any = None) -> Rows:
        """New rows in the form the method works on. With ``y``, they also carry labels and subgroups."""
        check_is_fitted(self)
        frame = to_frame(X) if is_table(X) else self._name_columns(to_frame(X))
        self.find_columns(frame.columns)
        groups = None if self.blind and y is None else self.subgroups_.codes(frame)
        labels = None if y is None else read_labels(y, self.favorable_, len(frame), must_know=True)[2]
        raw = frame if self._learner().frozen else None
        return Rows(self.encoder_, self.encoder_.encode(frame), groups, labels, raw=raw)

    def _name_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """An array holds all the training columns or, for a blind method, all but the sensitive ones."""
        if frame.shape[1] == self.n_features_in_:
            return frame.set_axis(getattr(self, "feature_names_in_", frame.columns), axis=1)
        if self.blind and frame.shape[1] == len(self.encoder_.features):
            return frame.set_axis(self.encoder_.names, axis=1)
        raise InputError(
            f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
            f"{self.n_features_in_} features as input."
        )

    def score_rows(self, rows: Rows) -> np.ndarray:
        """The score of the favourable class for encoded rows. Over 0.5 is a favourable decision."""
        score = self._score(rows) if len(rows) else np.empty(0)
        return np.where(score == 0.5, _JUST_OVER_HALF, score)

    def class_positions(self, scores: np.ndarray) -> np.ndarray:
        """The decision that each score leads to, as a position in ``classes_``."""
        return np.where(scores >= 0.5, self.positive_, 1 - self.positive_)

    def labels_for(self, scores: np.ndarray) -> np.ndarray:
        """The decision that each score leads to, in the caller's own labels."""
        return self.classes_[self.class_positions(scores)]

    def predict(self, X: Any) -> np.ndarray:
        """The decisions, in the caller's own labels."""
        return self.labels_for(self.score_rows(self.encode(X)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """A score for each of ``classes_``. After mitigation it ranks people but is not calibrated."""
        score = self.score_rows(self.encode(X))
        return np.column_stack([1 - score, score] if self.positive_ else [score, 1 - score])

    def details(self) -> dict[str, Any]:
        """What this method found while fitting, as plain data for reports."""
        return {}

    def plot(self, name: str | None = None) -> Any:
        """A matplotlib ``Figure`` of ``details()``, for the methods that have one."""
        check_is_fitted(self)
        return reporter().plot_method(self.details(), name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)
