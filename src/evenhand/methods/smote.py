"""SMOTE (Chawla et al. 2002) for tables that mix numbers, categories and gaps."""

import numpy as np

from evenhand.predictor.encoding import Encoder

NEIGHBOURS = 5
BLOCK = 1024  #: neighbours are sought among at most this many nearby rows, which keeps the cost linear
_COMMONEST = 32


def smote(encoder: Encoder, features: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` new rows, each between one of ``features`` and one of its nearest neighbours.

    A new row has the categories of its nearer parent, and whole numbers where the data does.
    A single row is repeated.
    """
    if len(features) == 1 or count == 0:
        return features[np.zeros(count, dtype=int)]
    first = np.resize(rng.permutation(len(features)), count)
    neighbours = _neighbours(_points(encoder, features))
    own = features[first]
    other = features[neighbours[first, rng.integers(neighbours.shape[1], size=count)]]
    step = rng.random((count, 1))
    between = own + step * (other - own)
    whole = np.array([feature.whole for feature in encoder.features])
    between[:, whole] = np.rint(between[:, whole])
    inherited = np.where(step > 0.5, other, own)
    return np.where(encoder.is_category | np.isnan(between), inherited, between)


def _points(encoder: Encoder, features: np.ndarray) -> np.ndarray:
    """Coordinates in which another category is as far away as two standard deviations of a number."""
    is_category = encoder.is_category
    widths = np.where(is_category, [min(len(feature.levels), _COMMONEST) for feature in encoder.features], 1)
    starts = widths.cumsum() - widths
    points = np.zeros((len(features), widths.sum()), dtype=np.float32)
    mean, scale = np.array([(feature.mean, feature.scale) for feature in encoder.features])[~is_category].T
    points[:, starts[~is_category]] = np.nan_to_num((features[:, ~is_category] - mean) / scale)
    codes = features[:, is_category]
    row, column = np.nonzero(codes < widths[is_category])
    points[row, starts[is_category][column] + codes[row, column].astype(np.intp)] = 2**0.5
    return points


def _neighbours(points: np.ndarray) -> np.ndarray:
    """Each point's nearest others. A large set is first halved along its widest axis, again and again."""
    found = np.empty((len(points), min(NEIGHBOURS, len(points) - 1)), dtype=np.intp)
    pending = [np.arange(len(points))]
    while pending:
        block = pending.pop()
        if len(block) > BLOCK:
            widest = points[block[:: len(block) // 256]].var(axis=0).argmax()
            pending += np.array_split(block[points[block, widest].argsort(kind="stable")], 2)
            continue
        inside = points[block]
        each = np.arange(len(block))
        closeness = inside @ inside.T
        closeness -= (inside * inside).sum(axis=1) / 2
        closeness[each, each] = -np.inf
        for rank in range(found.shape[1]):
            nearest = closeness.argmax(axis=1)
            found[block, rank] = block[nearest]
            closeness[each, nearest] = -np.inf
    return found
