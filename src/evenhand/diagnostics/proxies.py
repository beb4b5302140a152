"""How well the other columns give a sensitive attribute away, and which of them do."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.auditing.records import records
from evenhand.diagnostics.study import Study
from evenhand.measures.ranking import auc, auc_interval
from evenhand.methods.learners import Boosting
from evenhand.predictor.rows import Rows, folds
from evenhand.threads import side_by_side

MIN_GROUP = 30
_MOST_PER_SIDE, _MOST_GROUPS, _MOST_SHUFFLED, _BINS = 10_000, 6, 12, 20


def proxies(study: Study) -> list[dict[str, Any]]:
    """For each attribute, each large group against the rest. The most surely predictable one leads."""
    asked = [(position, level) for position, codes in enumerate(study.codes) for level in _large(codes)]
    measured = side_by_side(
        lambda job: _predictability(study, study.codes[job[0]], job[1]), asked, "Looking for proxies"
    )
    found = []
    for position, attribute in enumerate(study.subgroups.attributes):
        groups = [
            {"group": attribute.name(level), **figures}
            for (owner, level), figures in zip(asked, measured, strict=True)
            if owner == position
        ]
        groups.sort(key=lambda group: -group["auc_ci"][0])
        undefined: dict[str, Any] = {
            "group": None,
            "auc": None,
            "auc_ci": None,
            "balanced_error_rate": None,
            "features": [],
        }
        found.append(
            {"attribute": attribute.column, **(groups[0] if groups else undefined), "groups": groups}
        )
    return found


def _large(codes: np.ndarray) -> list[int]:
    """The groups to predict. Of two, one says it all."""
    sizes = np.bincount(codes[codes >= 0])
    levels = np.argsort(-sizes, kind="stable")[: _MOST_GROUPS if (sizes > 0).sum() > 2 else 1]
    return [level for level in levels if min(sizes[level], sizes.sum() - sizes[level]) >= MIN_GROUP]


def _predictability(study: Study, codes: np.ndarray, level: int) -> dict[str, Any]:
    """Every figure comes from rows that the model did not train on. None depends on the group's share."""
    rng = np.random.default_rng(study.seed)
    sides = (np.flatnonzero(side) for side in (codes == level, (codes != level) & (codes >= 0)))
    chosen = np.concatenate([rng.permutation(side)[:_MOST_PER_SIDE] for side in sides])
    rows = Rows(study.encoder, study.features[chosen], y=(codes[chosen] == level).astype(np.intp))
    fold = folds(rows.y, 2, rng)
    models = [Boosting.fit(rows.take(fold != part), study.seed) for part in (0, 1)]

    def scores() -> np.ndarray:
        found = np.empty(len(rows))
        for part, model in enumerate(models):
            found[fold == part] = model.score(rows.take(fold == part))
        return found

    together, members = scores(), rows.y.sum(keepdims=True)
    area, wrong = _area(together, rows.y), (together > rows.y.mean()) != rows.y
    alone = np.array(
        [_area(_alone(rows, position, fold), rows.y) for position in range(rows.features.shape[1])]
    )
    gain = sum(model.booster.feature_importance("gain") for model in models)
    features = []
    for position in np.union1d(np.argsort(-alone)[:_MOST_SHUFFLED], np.argsort(-gain)[:_MOST_SHUFFLED]):
        column = rows.features[:, position].copy()
        rows.features[:, position] = rng.permutation(column)
        loss = area - _area(scores(), rows.y)
        rows.features[:, position] = column
        features.append(
            {"column": study.encoder.names[position], "auc": float(alone[position]), "loss": loss}
        )
    return {
        **records({"auc": auc_interval(np.array([area]), members, len(rows) - members)})[0],
        "balanced_error_rate": float(wrong[rows.y == 0].mean() + wrong[rows.y == 1].mean()) / 2,
        "features": sorted(features, key=lambda feature: -max(feature["auc"] - 0.5, feature["loss"])),
    }


def _alone(rows: Rows, position: int, fold: np.ndarray) -> np.ndarray:
    """The group's share, in the other fold, among people with a like value in one column."""
    column = rows.features[:, position]
    values, bins = np.unique(column, return_inverse=True)
    if not rows.encoder.features[position].is_category and len(values) > max(_BINS, len(rows) // 20):
        cuts = np.nanquantile(column, np.arange(1, _BINS) / _BINS)
        bins = np.where(np.isnan(column), _BINS, np.searchsorted(cuts, column))
    cell, size = 2 * bins + fold, 2 * bins.max() + 2
    lift = np.bincount(cell, rows.y - rows.y.mean(), size) / (np.bincount(cell, minlength=size) + 2)
    return lift[cell ^ 1]


def _area(scores: np.ndarray, y: np.ndarray) -> float:
    ranks = np.unique(scores, return_inverse=True)[1]
    return float(auc(np.zeros_like(y), 1, ranks, y, np.ones(len(y)))[0])
