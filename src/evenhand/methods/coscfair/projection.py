"""Factor analysis of mixed data (Pagès 2004): PCA on numbers alone, and MCA on categories alone."""

import numpy as np
from scipy.linalg import eigh

from evenhand.predictor.clusters import Projection
from evenhand.predictor.rows import Rows

_COMMONEST = 50  #: rarer categories of a column sit at the origin


def fit_projection(rows: Rows, components: int) -> Projection:
    design = rows.design()
    mean = np.asarray(design.mean(axis=0)).ravel()
    scale = _column_scales(rows, mean)
    used = np.flatnonzero(scale)
    if not len(used):
        return Projection(np.zeros((len(scale), 1)), np.zeros(1), np.zeros(1))
    chosen = design[:, used]
    covariance = (chosen.T @ chosen).toarray() / len(rows) - np.outer(mean[used], mean[used])
    covariance *= np.outer(scale[used], scale[used])
    variance, vectors = eigh(covariance, subset_by_index=(max(0, len(used) - components), len(used) - 1))
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(variance))])
    axes = np.zeros((len(scale), len(variance)))
    axes[used] = vectors[:, ::-1] * scale[used, None]
    return Projection(axes, mean @ axes, np.maximum(variance[::-1], 0) / max(np.trace(covariance), 1e-300))


def _column_scales(rows: Rows, mean: np.ndarray) -> np.ndarray:
    """Beside categories, which count by one over the root of their share, numbers have unit variance.

    Numbers alone are scaled to run from 0 to 1, which keeps a column with separate modes prominent.
    """
    encoder = rows.encoder
    scale = np.zeros(len(mean))
    for feature, start, column in zip(encoder.features, encoder.starts, rows.features.T, strict=False):
        if feature.is_category:
            shares = mean[start : start + min(feature.width, _COMMONEST)]
            scale[start : start + len(shares)] = np.where(shares > 0, shares, np.inf) ** -0.5
        elif (span := np.ptp(np.nan_to_num(column, nan=feature.mean))) > 0:
            scale[start] = 1 if encoder.is_category.any() else feature.scale / span
    return scale
