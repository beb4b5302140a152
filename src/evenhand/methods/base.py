"""The base classes of every method: they validate, encode and keep the shared promises."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from evenhand.errors import EvenhandWarning, InputError, require_choice
from evenhand.groups import Subgroups
from evenhand.measures.goal import NAMES, Goal, pursued, spelling
from evenhand.methods.learners import Learner
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.methods.subgroups import measurable
from evenhand.parallel import require_jobs
from evenhand.predictor import Predictor
from evenhand.predictor.encoding import Encoder
from evenhand.predictor.nodes import Constant, Node
from evenhand.predictor.rows import Rows
from evenhand.preparing.inputs import is_table, read_labels, read_weights, to_frame
from evenhand.results import jsonable, reporter
from evenhand.rules import sensitive_rules

MAX_REPEATED_ROWS = 5_000_000
MAX_CONSTRAINED = 64  #: for the solvers whose work grows with rows × subgroups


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
    goals: tuple[str, ...] = ("selection",)  #: those that its ``constraint`` or ``rate`` may name


MYPY = False  #: mypy takes this name as true
if MYPY:  # scikit-learn has no types, and under an untyped base mypy lets a dataclass take any keyword

    class _ScikitLearnClassifier:
        def __getattr__(self, name: str) -> Any: ...
else:

    class _ScikitLearnClassifier(ClassifierMixin, BaseEstimator):
        pass


@classifier
class FairClassifier(_ScikitLearnClassifier):
    """A scikit-learn classifier whose sensitive columns are inside ``X`` and named in the constructor.

    A method sets ``about``, declares its settings as fields, and writes ``_fit``. What a saved model
    keeps of it is listed in ``evenhand.store.specification``.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The sensitive columns of ``X``, as column rules such as "age>25", or as positions. Required.
    favorable : label, default=None
        The favourable class. It can be left out if the labels are 0 and 1, or booleans.
    random_state : int, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    predictor_ : Predictor
        The fitted model as plain data.
    classes_ : numpy.ndarray
        The two labels, sorted, as the caller spelt them.
    favorable_ : label
        The favourable one.
    required_columns_ : list of str
        The columns that ``predict`` reads.
    notes_ : list of str
        Plain sentences on anything degenerate or left out.
    """

    about: ClassVar[About]
    default_learner: ClassVar[str] = "boosting"
    _limits: ClassVar[Limits] = {}

    sensitive: Any = None
    favorable: Any = None
    random_state: Any = 0

    @property
    def blind(self) -> bool:
        """Whether ``predict`` works without the sensitive columns, and ignores them when present."""
        return self.about.blind

    @property
    def needs_favorable(self) -> bool:
        """Whether it matters which class is the favourable one."""
        return self.about.needs_favorable

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        """Train, and give the node that scores new rows."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on a raw table: text, categories, numbers and gaps.

        Parameters
        ----------
        X : table, path or array
            The features and the sensitive columns.
        y : array-like
            The labels, of two classes.
        sample_weight : array-like, optional
            A whole number acts exactly as that many copies of its row. Other weights are honoured by
            the methods that can, and refused by the rest.

        Returns
        -------
        FairClassifier
            Itself, fitted.

        Warns
        -----
        EvenhandWarning
            For each degenerate result. It also stays in ``notes_``.
        """
        self._train(X, y, sample_weight)
        for note in dict.fromkeys(self._warnings):
            warnings.warn(note, EvenhandWarning, stacklevel=2)
        return self

    def _train(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit without a warning. Whatever is degenerate is left in ``notes_``."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        self._check_settings()
        rng = _generator(self.random_state)
        self.seed_ = int(rng.integers(2**31 - 1))
        self.notes_: list[str] = []
        self._warnings: list[str] = []
        untrained, rows = self._read_training_rows(X, y, sample_weight)
        self._describe(untrained)
        root = self._fit(rows, rng)
        self._try_out(root, rows)
        self.notes_ = list(dict.fromkeys(self.notes_ + self._warnings))
        self.predictor_ = replace(untrained, root=root)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")

    def _check_settings(self) -> None:
        for name, limit in self._limits.items():
            if isinstance(limit, Range):
                limit.require(name, getattr(self, name))
            else:
                require_choice(name, getattr(self, name), limit)
        self._goal()

    def _goal(self) -> Goal:
        """The goal that the settings name, under any of its names."""
        setting = "rate" if hasattr(self, "rate") else "constraint"
        name = getattr(self, setting, "selection")
        require_choice(setting, spelling(name), NAMES)
        goal = Goal(name, getattr(self, "target", Goal.target), getattr(self, "strata", ()))
        return pursued(goal, self.about.name, *self.about.goals)

    def _read_training_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Predictor, Rows]:
        """A predictor that lacks only its root, and the rows encoded."""
        frame = to_frame(X)
        if len(frame) < 2:
            raise InputError(f"Training needs more than {len(frame)} sample(s).")
        classes, positive, labels = read_labels(y, self.favorable, len(frame), must_know=self.needs_favorable)
        weight = read_weights(sample_weight, len(frame))
        if weight is not None:
            kept, weight = self._apply_weights(weight)
            frame = frame.iloc[kept].reset_index(drop=True)
            labels = labels[kept]
            if np.ptp(labels) == 0:
                raise InputError("The rows with a weight above zero hold one class only; training needs two.")
        subgroups, groups = Subgroups.fit(frame, sensitive_rules(self.sensitive, frame.columns))
        self.notes_ += subgroups.notes
        if subgroups.known.sum() < 2:
            self._warn("The training rows hold only one subgroup, so there is nothing to even out.")
        encoder, features = Encoder.fit(self._feature_columns(frame, subgroups.columns))
        given = self.favorable is not None
        untrained = Predictor(
            list(frame), is_table(X), encoder, subgroups, self.blind, classes, positive, given, Constant(0.5)
        )
        prefit = isinstance(getattr(self, "estimator", None), FrozenEstimator)
        return untrained, Rows(encoder, features, groups, labels, weight, frame if prefit else None)

    def _describe(self, predictor: Predictor) -> None:
        """Set the fitted attributes that repeat what the predictor holds."""
        self.classes_ = predictor.classes
        self.favorable_ = predictor.favorable
        self.subgroups_ = predictor.subgroups
        self.required_columns_ = predictor.required_columns
        self.n_features_in_ = len(predictor.columns)
        if predictor.named:
            self.feature_names_in_ = np.array(predictor.columns, dtype=object)

    def _feature_columns(self, frame: pd.DataFrame, sensitive: list[str]) -> pd.DataFrame:
        features = frame.drop(columns=sensitive)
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

    def _constrained(
        self, rows: Rows, rate: str = "selection_rate", most: int | None = MAX_CONSTRAINED
    ) -> np.ndarray:
        """The subgroups to constrain. To constrain a tiny one would be to fit its noise."""
        tally = rows.tally(rows.y, len(self.subgroups_))
        groups = measurable(self.subgroups_, tally, rate)
        largest = np.sort(groups[np.argsort(-tally.people[groups].sum(axis=1), kind="stable")[:most]])
        if left := int(self.subgroups_.known.sum()) - len(largest):
            self.notes_.append(
                f"The smallest {left:,} subgroup(s) took part in training, but were not evened out."
            )
        return largest

    def _warn(self, message: str) -> None:
        """Note that a result is degenerate."""
        self.notes_.append(message)
        self._warnings.append(message)

    def _try_out(self, root: Node, rows: Rows) -> None:
        self._check_variety(root.score(rows.take(np.arange(0, len(rows), len(rows) // 2_000 + 1))))

    def _check_variety(self, scores: np.ndarray) -> None:
        if np.ptp((scores >= 0.5).astype(int)) == 0:
            self._warn(
                f"The model gave the same decision to all {len(scores):,} training rows it was tried on."
            )

    @property
    def _predictor(self) -> Predictor:
        check_is_fitted(self)
        return self.predictor_

    @property
    def _n_jobs(self) -> int | None:
        return getattr(self, "n_jobs", 1)

    def _labels_for(self, favourable: np.ndarray) -> np.ndarray:
        return self.classes_[self.predictor_.class_positions(favourable)]

    def encode(self, X: Any, y: Any = None) -> Rows:
        """Put new rows in the form that the method works on.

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
        return self._predictor.encode(X, y)

    def score_rows(self, rows: Rows) -> np.ndarray:
        """Score encoded rows.

        Parameters
        ----------
        rows : Rows
            From ``encode``.

        Returns
        -------
        numpy.ndarray
            The score of the favourable class. Over 0.5 is a favourable decision.
        """
        return self._predictor.score_rows(rows, self._n_jobs)

    def predict(self, X: Any) -> np.ndarray:
        """Decide on each row.

        Parameters
        ----------
        X : table, path or array
            The rows, with the columns in ``required_columns_``.

        Returns
        -------
        numpy.ndarray
            The decisions, in the caller's own labels.
        """
        return self._predictor.predict(X, n_jobs=self._n_jobs)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Score each row. After mitigation a score ranks people, but is not calibrated.

        Parameters
        ----------
        X : table, path or array
            The rows, with the columns in ``required_columns_``.

        Returns
        -------
        numpy.ndarray
            One column for each of ``classes_``.
        """
        return self._predictor.predict_proba(X, n_jobs=self._n_jobs)

    def details(self) -> dict[str, Any]:
        """Give what the method found while fitting.

        Returns
        -------
        dict
            Plain data, as reports show it. Its keys depend on the method.
        """
        check_is_fitted(self)
        return jsonable(self._details())

    def _details(self) -> dict[str, Any]:
        return {}

    def plot(self, name: str | None = None) -> Any:
        """Draw ``details()``, for the methods that have a plot.

        Parameters
        ----------
        name : str, optional
            Which plot; by default the main one.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not know of.
        """
        return reporter().plot_method(self.details(), name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


@classifier
class LearnerClassifier(FairClassifier):
    """A method that trains a learner of the caller's choice.

    Parameters
    ----------
    estimator : {"boosting", "forest", "logistic"} or classifier, default=None
        The learner: built in, or from scikit-learn. None is boosting, and for COSCFair the forest.
    {Parameters}
    n_jobs : int, default=-1
        How many cores to use; -1 is all. No result depends on it, and a saved model does not keep it.
    """

    estimator: Any = field(default=None, kw_only=False)
    n_jobs: int | None = -1

    def _check_settings(self) -> None:
        super()._check_settings()
        require_jobs(self.n_jobs)
        if isinstance(self.estimator, FrozenEstimator) and not self.about.takes_fitted:
            raise InputError(
                f"The method {self.about.name!r} trains its learner, so it cannot take a fitted one."
            )

    def _learner(self) -> Learner:
        estimator = self.default_learner if self.estimator is None else self.estimator
        return Learner(estimator, self.seed_, self.favorable_, self.n_jobs, self._warnings)


def _generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)
