"""Comparisons within strata: conditional statistical parity, Mantel-Haenszel and Breslow-Day."""

from typing import Any

import numpy as np

from evenhand.measures.intervals import Estimate, Share, around, difference, divide, ratio
from evenhand.measures.significance import two_sided


def across_strata(groups: Share, reference: Share) -> dict[str, Any]:
    """Compare each group (rows) with the reference, pooling over strata (columns).

    A stratum that lacks either side says nothing about their gap and drops out.
    """
    both = (groups.size > 0) & (reference.size > 0)
    a, c = groups.effective_hits * both, reference.effective_hits * both
    n1, n0 = groups.size * both, reference.size * both
    b = n1 - a
    d = n0 - c
    n = np.where(both, n1 + n0, np.nan)

    def pooled(terms: np.ndarray) -> np.ndarray:
        return np.nansum(terms, axis=1)

    def standardised(hits: np.ndarray, size: np.ndarray) -> Estimate:
        """One side's rate under Mantel and Haenszel's weights, with the interval of its effective size."""
        weight = n1 * n0 / n
        effective = divide(pooled(weight) ** 2, pooled(divide(weight**2, size)))
        return Share(pooled(weight * divide(hits, size)), pooled(weight), effective, effective).wilson()

    own, other = standardised(a, n1), standardised(c, n0)
    # The variance of the odds ratio is that of Robins, Breslow and Greenland (1986).
    agree = a * d / n
    differ = b * c / n
    p = (a + d) / n
    q = (b + c) / n
    r, s = pooled(agree), pooled(differ)
    mixed = divide(pooled(p * differ + q * agree), r * s)
    odds_variance = (divide(pooled(p * agree), r * r) + mixed + divide(pooled(q * differ), s * s)) / 2
    spread = pooled(divide(n1 * n0 * (a + c) * (b + d), n**2 * np.maximum(n - 1, 0)))
    chi2 = divide(pooled(a - n1 * (a + c) / n) ** 2, spread)
    return {
        "conditional_parity_difference": difference(own, other),
        "conditional_impact_ratio": ratio(own, other),
        "mantel_haenszel_odds_ratio": _on_log_scale(divide(r, s), odds_variance),
        "mantel_haenszel_chi2": chi2,
        "mantel_haenszel_p": two_sided(np.sqrt(chi2)),
        "breslow_day_p": _breslow_day(a, n1, n0, a + c, divide(r, s)[:, None]),
    }


def _on_log_scale(value: np.ndarray, variance: np.ndarray) -> Estimate:
    factor = around(np.zeros_like(value), np.sqrt(variance))
    with np.errstate(over="ignore"):  # an end too large to hold is shown as unbounded
        return Estimate(value, value * np.exp(factor.low), value * np.exp(factor.high))


def _breslow_day(
    a: np.ndarray, n1: np.ndarray, n0: np.ndarray, chosen: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """The p-value for "the odds ratio is the same in every stratum"."""
    from scipy.special import chdtrc

    informative = (chosen > 0) & (chosen < n1 + n0) & (odds > 0)
    linear = n0 - chosen + odds * (n1 + chosen)
    constant = odds * n1 * chosen
    expected = divide(2 * constant, linear + np.sqrt(np.maximum(linear**2 + 4 * (1 - odds) * constant, 0)))
    cells = (expected, n1 - expected, chosen - expected, n0 - chosen + expected)
    terms = (a - expected) ** 2 * sum(divide(1, cell) for cell in cells)
    freedom = informative.sum(axis=1) - 1
    statistic = np.where(informative, terms, 0).sum(axis=1)
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), np.nan)
