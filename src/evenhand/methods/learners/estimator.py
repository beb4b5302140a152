"""A caller's own scikit-learn classifier, to be trained or already fitted."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evenhand.errors import InputError, listing
from evenhand.predictor.estimator import Estimator, PrefitEstimator
from evenhand.predictor.rows import Rows
from evenhand.rules import find_column
from evenhand.values import key


def weight_argument(estimator: Any) -> str | None:
    """The keyword through which an estimator's ``fit`` takes weights, if it does."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every part left unseeded has a seed, and so no global generator."""
    params = estimator.get_params()
    unset = [name for name in params if name.endswith("random_state") and params[name] is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def fit_estimator(estimator: Any, rows: Rows, seed: int) -> Estimator:
    weights = {}
    if rows.weight is not None:
        if (argument := weight_argument(estimator)) is None:
            raise InputError(f"{type(estimator).__name__} takes no sample weights, and they are needed here.")
        weights[argument] = rows.weight

    def train(takes_frame: bool) -> Estimator:
        node = Estimator(seeded(estimator, seed), takes_frame)
        node.estimator.fit(node.inputs(rows), (rows.y >= 0.5).astype(int), **weights)
        return node

    if not any(isinstance(part, Pipeline) for part in (estimator, *estimator.get_params().values())):
        return train(False)
    try:
        return train(True)
    except (ValueError, TypeError) as refusal:  # the pipeline may expect numbers without gaps
        try:
            return train(False)
        except (ValueError, TypeError):
            raise refusal from None


def prefit(estimator: Any, rows: Rows, favorable: Any) -> PrefitEstimator:
    """A model trained elsewhere, matched to the caller's columns and classes."""
    assert rows.raw is not None
    classes = [key(label) for label in estimator.classes_]
    if len(classes) != 2 or key(favorable) not in classes:
        raise InputError(
            f"The fitted model predicts {listing(estimator.classes_.tolist())}; it must predict the two "
            f"classes of y, of which {favorable!r} is favourable."
        )
    if hasattr(estimator, "feature_names_in_"):
        columns = [find_column(name, rows.raw.columns) for name in estimator.feature_names_in_]
    elif getattr(estimator, "n_features_in_", None) == len(rows.encoder.features):
        columns = rows.encoder.names
    else:
        columns = list(rows.raw.columns)
    return PrefitEstimator(estimator, columns, classes.index(key(favorable)))
