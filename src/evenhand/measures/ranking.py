"""Measures of a score, from sums over bins of it."""

import numpy as np

from evenhand.measures.intervals import Estimate, Share, around, divide


def auc(
    groups: np.ndarray, size: int, bins: np.ndarray, labels: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Per group, the chance that a favourable label has the higher bin. A tie counts half."""
    width = int(bins.max(initial=0)) + 1
    cells, cell = np.unique(groups * width + bins, return_inverse=True)
    owner = cells // width
    positive, negative = (np.bincount(cell, weight * (labels == side), len(cells)) for side in (1, 0))
    negatives = np.bincount(owner, negative, size)
    beaten = np.cumsum(negative) - negative / 2 - (np.cumsum(negatives) - negatives)[owner]
    return divide(np.bincount(owner, positive * beaten, size), np.bincount(owner, positive, size) * negatives)


def auc_interval(area: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> Estimate:
    """Newcombe's (2006) score interval, with its variance factor taken at the observed area."""
    half = (positives + negatives) / 2 - 1
    size = positives * negatives / np.maximum(1 + half * ((1 - area) / (2 - area) + area / (1 + area)), 1)
    return Share(area * size, size, size, size).wilson()


def mean(total: np.ndarray, squares: np.ndarray, weight: np.ndarray, size: np.ndarray) -> Estimate:
    """Mean scores with Student's interval, from weighted sums of scores and of their squares."""
    from scipy.special import stdtrit

    centre = divide(total, weight)
    freedom = np.where(size > 1, size - 1, np.nan)
    variance = np.maximum(divide(squares, weight) - centre**2, 0)
    return around(centre, np.sqrt(variance / freedom), stdtrit(freedom, 0.975))
