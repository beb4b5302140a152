"""Contributions that add up to the model's log-odds: TreeSHAP for boosting, terms for a logistic model."""

from __future__ import annotations

import numpy as np

from evenhand.methods.encoding import Encoder
from evenhand.methods.learners import Boosting, Logistic


def exact(model: Boosting | Logistic, encoder: Encoder, features: np.ndarray) -> np.ndarray:
    """One column for each feature, against the average training row, and last that row's log-odds."""
    if isinstance(model, Boosting):
        return model.booster.predict(features, pred_contrib=True)
    terms = np.full((len(features), len(encoder.features) + 1), model.intercept)
    for position, (feature, start) in enumerate(zip(encoder.features, encoder.starts, strict=False)):
        coefficients = model.coefficients[start : start + feature.width]
        shares = [*(feature.shares if feature.is_category else [0.0]), feature.gaps][: feature.width]
        average = coefficients @ shares
        slot, value = feature.slots(features[:, position])
        terms[:, position] = coefficients[slot] * value - average
        terms[:, -1] += average
    return terms
