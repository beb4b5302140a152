"""Any model with ``predict``, seen as a score of the favourable class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing
from evenhand.groups import distinct
from evenhand.options import option
from evenhand.predictor import Predictor, predictor_of
from evenhand.predictor.nodes import on_side
from evenhand.predictor.rows import Rows
from evenhand.rules import find_column
from evenhand.values import key, plain


@dataclass
class Scorer:
    """A model, and which of its classes is favourable."""

    model: Any
    favorable: Any
    classes: list[Any]  #: empty if the model does not say
    hidden: Sequence[str] = ()  #: outcome columns, which a model that names no columns is not given
    predictor: Predictor | None = None  #: the model's, if it is one of evenhand's
    n_jobs: int | None = -1

    @classmethod
    def of(
        cls, model: Any, favorable: Any = None, hidden: Sequence[str] = (), n_jobs: int | None = None
    ) -> Self:
        """Without ``n_jobs``, one of evenhand's classifiers is scored on as many cores as it is set to."""
        if not hasattr(model, "predict"):
            raise InputError(f"The model must have a predict method; got a {type(model).__name__}.")
        predictor = predictor_of(model)
        if favorable is None and predictor and predictor.favorable_given:
            favorable = predictor.favorable
        classes = [
            plain(label) for label in (predictor.classes if predictor else getattr(model, "classes_", []))
        ]
        keys = [key(label) for label in classes] or [0, 1]
        if len(keys) != 2:
            raise InputError(f"The model must predict two classes, not {listing(classes)}.")
        if favorable is None and keys != [0, 1]:
            raise InputError(
                f"Say which of {listing(classes)} is favourable, as in {option('favorable', classes[1])}."
            )
        favorable = 1 if favorable is None else plain(favorable)
        if classes and key(favorable) not in keys:
            raise InputError(f"The model predicts {listing(classes)}, never {favorable!r}.")
        favorable = classes[keys.index(key(favorable))] if classes else favorable
        return cls(model, favorable, classes, hidden, predictor, n_jobs or getattr(model, "n_jobs", -1))

    def label(self, score: float) -> Any:
        """The decision that a score stands for, in the model's own labels."""
        if score >= 0.5:
            return self.favorable
        return next((name for name in self.classes if name != self.favorable), f"not {self.favorable}")

    def columns(self, frame: pd.DataFrame) -> list[str]:
        """The frame's columns that the model reads: all of them unless it names some."""
        visible = [name for name in frame if name not in self.hidden]
        if self.predictor is None:
            return [
                find_column(name, frame.columns) for name in getattr(self.model, "feature_names_in_", visible)
            ]
        needed = self.predictor.find_columns(frame.columns)
        if not self.predictor.root.raw_columns:
            return needed
        trained_on = [name for name in self.predictor.columns if name in visible]  # it may read any of them
        return list(dict.fromkeys(needed + trained_on))

    def of_rows(self, rows: Rows) -> np.ndarray:
        """The scores that one of evenhand's models gives to encoded rows."""
        assert self.predictor is not None
        scores = self.predictor.score_rows(rows, self.n_jobs)
        return scores if key(self.favorable) == key(self.predictor.favorable) else 1 - scores

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        """From 0 to 1 for each row. It is 0.5 or more exactly where ``predict`` is favourable."""
        model = self.model
        inputs = frame[self.columns(frame)]
        if self.predictor:
            return self.of_rows(self.predictor.encode(inputs))
        if hasattr(model, "feature_names_in_"):
            inputs = inputs.set_axis(model.feature_names_in_, axis=1)
        elif hasattr(model, "n_features_in_"):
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
                f"{option('favorable')} must name one of them; {self.favorable!r} was taken."
            )
        return np.array([key(value) == key(self.favorable) for value in values], dtype=bool)[codes]
