"""The main reasons for unfavourable decisions, in words."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError
from evenhand.explaining.factors import Factors

REASONS = 4
_NOTHING = 1e-9  #: a smaller contribution is rounding


def main_reasons(
    model: Any,
    X: Any,
    count: int = REASONS,
    *,
    background: Any = None,
    favorable: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Give the factors that count most against each unfavourable decision.

    A row gets the same reasons in any batch.

    Parameters
    ----------
    model : classifier or Predictor
        One of evenhand's models, or anything with ``predict``.
    X : table, path or array
        The rows.
    count : int, default=4
        How many reasons to give at most.
    background : table, optional
        Typical rows, such as the training rows. A model from elsewhere needs them.
    favorable : label, optional
        The favourable class, if the model does not know it and its classes are not 0 and 1.
    n_jobs : int, optional
        How many cores one of evenhand's models uses. By default its own setting, or else all.

    Returns
    -------
    pandas.DataFrame
        The columns ``reason_1`` and so on. Favourable decisions get empty text, and so do the places
        beyond the last factor that counts against.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ReweighingClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> eh.main_reasons(model, data.X[:1].assign(priors_count=20), count=1).loc[0, "reason_1"]
    'priors_count = 20'
    """
    if count < 1:
        raise InputError(f"Ask for at least one reason, not {count}.")
    factors = Factors.of(model, background, favorable, n_jobs)
    frame = factors.frame(X)
    encoded, scores = factors.read(frame)
    refused = scores < 0.5
    reasons = np.full((len(frame), count), "", dtype=object)
    amounts = factors.contributions(encoded[refused])[:, :-1]
    values = partial(factors.values, frame[refused])
    reasons[refused] = in_words(factors.encoder.names, values, amounts, count)
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(reasons, index, [f"reason_{place + 1}" for place in range(count)])


def in_words(
    names: list[str], values: Callable[[int], np.ndarray], contributions: np.ndarray, count: int
) -> np.ndarray:
    """Each row's ``count`` most harmful factors. A row that nothing harms is told its weakest support.

    ``values`` gives the rows' values of the factor at a position.
    """
    ranked = np.where(np.abs(contributions) > _NOTHING, contributions, np.inf)
    order = np.argsort(ranked, axis=1, kind="stable")[:, :count]
    amounts = np.take_along_axis(ranked, order, axis=1)
    weak = (amounts[:, 0] > 0) & np.isfinite(amounts[:, 0])
    shown = amounts < 0
    shown[weak, 0] = True
    words = np.full((len(order), count), "", dtype=object)
    for position, name in enumerate(names):
        row, place = np.nonzero(shown & (order == position))
        if len(row):
            words[row, place] = [stated(name, value) for value in values(position)[row]]
    words[weak, 0] += " (helps too little)"
    words[~shown[:, 0], 0] = "no single factor changes this decision"
    return words


def stated(column: str, value: Any) -> str:
    return f"{column} is blank" if value is None else f"{column} = {value}"
