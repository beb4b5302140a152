"""Scores of the training rows from models that did not train on them."""

from collections.abc import Callable

import numpy as np

from evenhand.parallel import on_threads
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows, folds

#: A model, and a function that gives its scores of the rows it trained on.
Scored = tuple[Node, Callable[[], np.ndarray]]

MOST_AVERAGED = 60_000  #: with more rows, the folds' models differ too little for their mean to pay


def cross_fit(
    fit: Callable[[Rows], Scored],
    rows: Rows,
    fold: np.ndarray,
    n_jobs: int | None,
    *,
    averaged: bool,
    serial: bool,
) -> np.ndarray:
    """Two scores for each row: the mean of all the folds' models, and that of the one that did not see it.

    Unless ``averaged``, the second stands in for the first. ``serial`` fits one fold at a time.
    """
    masks = [fold == part for part in np.unique(fold)]
    averaged = averaged and len(rows) <= MOST_AVERAGED

    def scores(held: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        model, own_scores = fit(rows.take(~held))
        return model.score(rows.take(held), n_jobs if serial else 1), own_scores() if averaged else 0.0

    done = list(on_threads(scores, masks, "Scoring out of fold", 1 if serial else n_jobs))
    found = np.zeros((2, len(rows), *done[0][0].shape[1:]))
    for held, (unseen, seen) in zip(masks, done, strict=True):
        found[1, held] = unseen
        found[0, ~held] += seen
    found[0] = (found[0] + found[1]) / (len(masks) if averaged else 1)
    return found


def three_folds(rows: Rows, seed: int) -> np.ndarray:
    return folds(rows.cells, 3, np.random.default_rng(seed))
