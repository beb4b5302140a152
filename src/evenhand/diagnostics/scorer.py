"""Any model with ``predict``, seen as a score of the favourable class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing
from evenhand.groups import distinct
from evenhand.methods.base import FairClassifier
from evenhand.methods.learners.own import on_side
from evenhand.rules import find_column
from evenhand.values import key, plain


@dataclass
class Scorer:
    """A model, and which of its classes is favourable."""

    model: Any
    favorable: Any
    classes: list[Any]  #: empty if the model does not say
    hidden: Sequence[str] = ()  #: outcome columns, which a model that names no columns is not given

    @classmethod
    def of(cls, model: Any, favorable: Any = None, hidden: Sequence[str] = ()) -> Scorer:
        if not hasattr(model, "predict"):
            raise InputError(f"The model must have a predict method; got a {type(model).__name__}.")
        if isinstance(model, FairClassifier):
            if not model.__sklearn_is_fitted__():
                raise InputError("The model has not been fitted.")
            favorable = model.favorable if favorable is None else favorable
        classes = [plain(label) for label in getattr(model, "classes_", [])]
        keys = [key(label) for label in classes] or [0, 1]
        if len(keys) != 2:
            raise InputError(f"The model must predict two classes, not {listing(classes)}.")
        if favorable is None and keys != [0, 1]:
            raise InputError(
                f"Say which of {listing(classes)} is favourable, as in favorable={classes[1]!r}."
            )
        favorable = 1 if favorable is None else plain(favorable)
        if classes and key(favorable) not in keys:
            raise InputError(f"The model predicts {listing(classes)}, never {favorable!r}.")
        return cls(model, classes[keys.index(key(favorable))] if classes else favorable, classes, hidden)

    def label(self, score: float) -> Any:
        """The decision that a score stands for, in the model's own labels."""
        if score >= 0.5:
            return self.favorable
        return next((name for name in self.classes if name != self.favorable), f"not {self.favorable}")

    def columns(self, frame: pd.DataFrame) -> list[str]:
        """The frame's columns that the model reads: all of them unless it names some."""
        model, visible = self.model, [name for name in frame if name not in self.hidden]
        if not isinstance(model, FairClassifier):
            return [find_column(name, frame.columns) for name in getattr(model, "feature_names_in_", visible)]
        needed = model.find_columns(frame.columns)
        if not model._learner().frozen:
            return needed
        trained_on = getattr(model, "feature_names_in_", visible)  # the fitted model may read any of them
        return list(dict.fromkeys([*needed, *(name for name in trained_on if name in visible)]))

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        """From 0 to 1 for each row. It is 0.5 or more exactly where ``predict`` is favourable."""
        model, inputs = self.model, frame[self.columns(frame)]
        if isinstance(model, FairClassifier) and key(model.favorable_) == key(self.favorable):
            return model.score_rows(model.encode(inputs))
        if hasattr(model, "feature_names_in_") and not isinstance(model, FairClassifier):
            inputs = inputs.set_axis(model.feature_names_in_, axis=1)
        elif hasattr(model, "n_features_in_") and not isinstance(model, FairClassifier):
            inputs = inputs.to_numpy()
        chosen = self._favoured(model.predict(inputs))
        if not (self.classes and hasattr(model, "predict_proba")):
            return chosen.astype(float)
        score = np.asarray(model.predict_proba(inputs), dtype=float)[:, self.classes.index(self.favorable)]
        return on_side(score, chosen)

    def _favoured(self, decisions: Any) -> np.ndarray:
        codes, values, _ = distinct(pd.Series(np.ravel(decisions)))
        keys = {key(value) for value in values}
        others = keys - {key(self.favorable)}
        if len(others) > 1 or (key(self.favorable) == 1 and any(isinstance(k, str | float) for k in others)):
            raise InputError(
                f"The model predicts {listing(map(plain, values), 4)}. It must predict two classes, and "
                f"favorable= must name one of them; {self.favorable!r} was taken."
            )
        return np.array([key(value) == key(self.favorable) for value in values], dtype=bool)[codes]
