"""A caller's own objects, stored through skops with a fixed list of allowed types."""

import io
from typing import Any

from evenhand.errors import InputError, listing
from evenhand.tables import require_small_zip

MAX_UNPACKED_BYTES = 2 * 1024**3
#: What a caller's estimator may hold, beyond the scikit-learn, NumPy and SciPy types that skops trusts.
_ALSO_TRUSTED = (
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "numpy.dtype",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
)


def dump_foreign(value: Any) -> bytes:
    """A caller's own object through skops, proven to load before the file is kept."""
    import skops.io

    try:
        content = skops.io.dumps(value)
        load_foreign(content)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"This {type(value).__name__} cannot be saved without pickle: {error}") from error
    return content


def load_foreign(content: bytes) -> Any:
    import skops.io

    require_small_zip(io.BytesIO(content), MAX_UNPACKED_BYTES, "model file")
    needed = skops.io.get_untrusted_types(data=content)
    if refused := [name for name in needed if name not in _ALSO_TRUSTED]:
        raise InputError(
            f"A model file may not hold {listing(refused, 4)}. Use a built-in learner or scikit-learn's own parts."
        )
    return skops.io.loads(content, trusted=needed)
