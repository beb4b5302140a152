"""Contributions that add up to the model's log-odds: TreeSHAP for boosting, terms for a logistic model."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from evenhand.groups import combine
from evenhand.methods.learners import Boosting, Logistic
from evenhand.predictor.encoding import Encoder
from evenhand.progress import track


def exact(model: Boosting | Logistic, encoder: Encoder, features: np.ndarray) -> np.ndarray:
    """One column for each feature, against the average training row, and last that row's log-odds."""
    if isinstance(model, Boosting):
        return _tree_shap(model, features)
    terms = np.full((len(features), len(encoder.features) + 1), model.intercept)
    for position, (feature, start) in enumerate(zip(encoder.features, encoder.starts, strict=False)):
        coefficients = model.coefficients[start : start + feature.width]
        shares = [*(feature.shares if feature.is_category else [0.0]), feature.gaps][: feature.width]
        average = coefficients @ shares
        slot, value = feature.slots(features[:, position])
        terms[:, position] = coefficients[slot] * value - average
        terms[:, -1] += average
    return terms


def _tree_shap(model: Boosting, features: np.ndarray) -> np.ndarray:
    """LightGBM's contributions, a tree at a time: rows that answer all its questions alike are asked once."""
    columns = [np.unique(column, return_inverse=True) for column in features.T]
    total, trees = np.zeros((len(features), features.shape[1] + 1)), model.booster.dump_model()["tree_info"]
    for index, tree in enumerate(track(trees, "Finding reasons", len(trees))):
        answers = [np.zeros(len(features), dtype=np.intp)]
        for position, splits in _splits(tree["tree_structure"]).items():
            values, codes = columns[position]
            answers.append(_answers(values, splits)[codes])
        place, first = combine(answers)
        total += model.booster.predict(features[first], index, 1, pred_contrib=True)[place]
    return total


def _splits(root: dict[str, Any]) -> dict[int, list[Any]]:
    """A tree's thresholds by feature. For a category, each is text such as "0||3"."""
    found, nodes = defaultdict(list), [root]
    while nodes:
        if "split_feature" in (node := nodes.pop()):
            found[node["split_feature"]].append(node["threshold"])
            nodes += [node["left_child"], node["right_child"]]
    return found


def _answers(values: np.ndarray, splits: list[Any]) -> np.ndarray:
    """One number for each value, the same for values that no split parts."""
    if isinstance(splits[0], str):
        sides = [np.isin(values, list(map(int, split.split("||")))) for split in splits]
        return combine([np.isnan(values), *sides])[0]
    return np.where(np.isnan(values), -1, np.searchsorted(np.sort(splits), values))
