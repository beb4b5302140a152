"""By simulation: how often verdicts and intervals are wrong. ``benchmarks/verdicts.py`` runs more."""

import numpy as np
import pytest

from evenhand.measures.intervals import Share, difference, ratio
from evenhand.measures.verdicts import Standing

LOCAL_LAW_EXAMPLE = [205, 412, 226, 87, 321, 24, 115, 190, 385, 164, 32, 295, 17, 98]


def standings(sizes, rates, runs=400):
    return [
        Standing.of(Share.of(hits, sizes))
        for hits in np.random.default_rng(0).binomial(sizes, rates, (runs, len(sizes)))
    ]


def share_failing(sizes, rates):
    return np.mean(["fails" in standing.verdicts(0.8) for standing in standings(sizes, rates)])


@pytest.mark.parametrize(
    "sizes", [[12, 15], [60, 60], [2000, 40, 35, 5], [50] * 30, [25] * 30, LOCAL_LAW_EXAMPLE]
)
@pytest.mark.parametrize("rate", [0.1, 0.48])
def test_equal_treatment_fails_at_most_one_audit_in_twenty(sizes, rate):
    assert share_failing(sizes, rate) <= 0.05


@pytest.mark.parametrize("groups", [2, 10])
def test_a_true_ratio_of_0_6_is_caught(groups):
    assert share_failing([300] * groups, [0.3] + [0.5] * (groups - 1)) >= 0.9


@pytest.mark.parametrize(
    ("sizes", "rates"), [((30, 40), (0.3, 0.5)), ((25, 900), (0.1, 0.2)), ((300, 300), (0.9, 0.95))]
)
def test_intervals_cover(sizes, rates):
    """Counts are discrete, so coverage wobbles with the exact rate; this is its mean over nearby rates."""
    rng = np.random.default_rng(0)
    rates = np.array(rates)[:, None] + rng.uniform(-0.02, 0.02, (2, 5000))
    first, second = (
        Share.of(rng.binomial(n, p, 5000), np.full(5000, n)).wilson()
        for n, p in zip(sizes, rates, strict=True)
    )
    cases = [
        (first, rates[0]),
        (difference(first, second), rates[0] - rates[1]),
        (ratio(first, second), rates[0] / rates[1]),
    ]
    assert min(np.mean((found.low <= truth) & (truth <= found.high)) for found, truth in cases) >= 0.93


def test_ratio_intervals_cover_when_the_reference_is_the_luckiest_of_many():
    found = [(standing.ratios(), standing.reference) for standing in standings([100] * 12, 0.4)]
    assert np.mean([np.delete((each.low <= 1) & (each.high >= 1), best) for each, best in found]) >= 0.93
