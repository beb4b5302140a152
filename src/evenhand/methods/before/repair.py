"""The disparate impact remover (Feldman et al. 2015)."""

from typing import Any, ClassVar

import numpy as np

from evenhand.methods.base import About
from evenhand.methods.before.preprocessor import Preprocessor
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.methods.subgroups import measurable
from evenhand.predictor.input_maps import QuantileMap
from evenhand.predictor.rows import Rows, members, positions

QUANTILES = 200


@classifier
class RepairClassifier(Preprocessor):
    """Moves each numeric feature so that all subgroups share one distribution, keeping ranks within each.

    Categories have no order to keep, and stay as they are.

    Parameters
    ----------
    {Parameters}
    level : float, default=1.0
        How far to move, from 0 (not at all) to 1 (all the way).

    Attributes
    ----------
    {Attributes}
    repaired_ : numpy.ndarray
        The subgroups that have enough rows for a distribution of their own.
    quantiles_ : dict
        For each numeric feature's position, the quantiles of each of them, then those of all rows.
    medians_ : dict
        For each, the median of the subgroups' quantiles, which is the shared distribution.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.RepairClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.blind
    False
    """

    about = About(
        "repair", "before", "statistical parity", "Feldman et al. 2015", blind=False, needs_favorable=False
    )
    _limits: ClassVar[Limits] = {"level": Range(0, 1)}

    level: float = 1.0

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        self.repaired_ = measurable(self.subgroups_, rows.tally(rows.y, len(self.subgroups_)), everyone=0)
        self.quantiles_: dict[int, np.ndarray] = {}
        self.medians_: dict[int, np.ndarray] = {}
        parts = members(positions(rows.groups, self.repaired_), len(self.repaired_) + 1)[:-1]
        for position, feature in enumerate(rows.encoder.features):
            if feature.is_category or feature.gaps == 1 or not parts:
                continue
            column = rows.features[:, position]
            pooled = _quantiles(column, column)
            own = [_quantiles(column[inside], pooled) for inside in parts]
            self.quantiles_[position] = np.array([*own, pooled])
            self.medians_[position] = np.median(own, axis=0)
        if not self.quantiles_:
            self._warn("No feature was repaired: the method moves only numbers, in rows of known subgroups.")

    def _transform(self) -> QuantileMap:
        return QuantileMap(self.repaired_, self.quantiles_, self.medians_, self.level)

    def _details(self) -> dict[str, Any]:
        return {
            "repaired_features": [self.predictor_.encoder.names[position] for position in self.quantiles_]
        }


def _quantiles(values: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    ordered = np.sort(values[~np.isnan(values)])
    steps = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return ordered[(steps * len(ordered)).astype(int)] if len(ordered) else otherwise
