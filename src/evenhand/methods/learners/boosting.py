"""Gradient boosting by LightGBM."""

from typing import Any

import numpy as np

from evenhand.parallel import cores
from evenhand.predictor.boosted import BoostedTrees
from evenhand.predictor.rows import Rows


def settings(size: int) -> dict[str, Any]:
    """LightGBM's settings for a table of ``size`` rows: more rows support larger trees."""
    if size < 8_000:
        fewest = min(20, size // 10 + 1)
        return {"num_iterations": 60, "num_leaves": 8, "max_depth": 3, "min_data_in_leaf": fewest}
    return {"num_iterations": 100, "num_leaves": 15 if size < 60_000 else 31, "learning_rate": 0.15}


def is_large(rows: Rows) -> bool:
    """Whether one fit has enough work to share among threads, which spin while they wait for each other."""
    return rows.features.size >= 3_000_000


class Growing:
    """Trees in training. It knows its own rows' scores, which would take as long to predict as to learn."""

    def __init__(self, rows: Rows, seed: int = 0, n_jobs: int | None = -1, **overrides: Any) -> None:
        import lightgbm

        params = {
            "objective": "cross_entropy",  # the usual binary loss, which also takes soft labels
            "metric": "none",
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
            "min_data_in_bin": 1,
            "min_data_per_group": min(100, len(rows) // 20 + 1),
            "num_threads": cores(n_jobs) if is_large(rows) else 1,
            **settings(len(rows)),
            **overrides,
        }
        categories = np.flatnonzero(rows.encoder.is_category).tolist()
        data = lightgbm.Dataset(rows.features, rows.y, weight=rows.weight, categorical_feature=categories)
        rounds = params.pop("num_iterations")
        self.booster = lightgbm.train(params, data, rounds, keep_training_booster=True)

    def continue_towards(self, y: np.ndarray, rounds: int) -> None:
        """Add trees that move the scores towards other labels."""
        self.booster.train_set.set_label(y)
        self.booster.reset_parameter({"objective": self.booster.params["objective"]})  # it rereads the labels
        for _ in range(rounds):
            self.booster.update()

    def scores(self) -> np.ndarray:
        found = []

        def keep(scores: np.ndarray, _: Any) -> tuple[str, float, bool]:
            found.append(scores.copy())
            return "", 0.0, False

        self.booster.eval_train(keep)
        return found[0]

    def model(self) -> BoostedTrees:
        return BoostedTrees(self.booster.model_to_string())
