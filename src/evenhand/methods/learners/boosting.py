"""Gradient boosting by LightGBM, kept in its text format."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.methods.rows import Rows
from evenhand.storable import storable


def settings(size: int) -> dict[str, Any]:
    """LightGBM's settings for a table of ``size`` rows: more rows support larger trees."""
    if size < 8_000:
        return {
            "num_iterations": 60,
            "num_leaves": 8,
            "max_depth": 3,
            "min_data_in_leaf": min(20, size // 10 + 1),
        }
    return {"num_iterations": 100, "num_leaves": 15 if size < 60_000 else 31, "learning_rate": 0.15}


@storable("boosting")
@dataclass
class Boosting:
    text: str

    @classmethod
    def fit(cls, rows: Rows, seed: int = 0, start: Boosting | None = None, **overrides: Any) -> Boosting:
        """Train, adding to the trees of ``start`` if given. ``overrides`` are LightGBM's own settings."""
        import lightgbm

        params = {
            "objective": "cross_entropy",  # the usual binary loss, which also takes soft labels
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
            "min_data_in_bin": 1,
            "min_data_per_group": min(100, len(rows) // 20 + 1),
            "num_threads": _threads(len(rows)),
            **settings(len(rows)),
            **overrides,
        }
        categories = np.flatnonzero(rows.encoder.is_category).tolist()
        data = lightgbm.Dataset(rows.features, rows.y, weight=rows.weight, categorical_feature=categories)
        rounds = params.pop("num_iterations")
        return cls(
            lightgbm.train(
                params, data, rounds, init_model=start.booster if start else None, keep_training_booster=True
            ).model_to_string()
        )

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def shifted(self, log_odds: float) -> Boosting:
        """The same trees with a constant added to every leaf of the first."""
        booster = Boosting(self.text).booster
        for leaf in range(booster.dump_model(num_iteration=1)["tree_info"][0]["num_leaves"]):
            booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + log_odds)
        return Boosting(booster.model_to_string())

    def score(self, rows: Rows) -> np.ndarray:
        if not len(rows):
            return np.empty(0)
        return self.booster.predict(rows.features, num_threads=_threads(4 * len(rows)))


def _threads(size: int) -> int:
    """One thread where starting more costs more than it saves; otherwise OpenMP's default."""
    return 1 if size < 8_000 else 0
