"""Every measure that compares one group with another. Gaps are the group minus its reference."""

from typing import Any

import numpy as np

from evenhand.measures.intervals import Z95, Estimate, Share, difference, divide, facing, ratio
from evenhand.measures.rates import FN, FP, LABEL_RATES, Tally

#: The field's names for the gap in one rate.
NAMED_GAPS = {
    "equal_opportunity_difference": "tpr",
    "predictive_equality_difference": "fpr",
    "predictive_parity_difference": "ppv",
    "accuracy_equality_difference": "accuracy",
}
GAPS = [
    "parity_difference",
    *NAMED_GAPS,
    "average_odds_difference",
    "equalized_odds_gap",
    "treatment_equality_difference",
]


def contrast(groups: Tally, references: Tally, *, labelled: bool, z: Any = Z95) -> dict[str, Estimate]:
    """Compare each of ``groups`` with its row of ``references``, or with the only row there is.

    ``z`` sets the width of the selection intervals, which must allow for a reference picked as best.
    """
    own, other = facing(groups.share("selection_rate"), references.share("selection_rate"), z)
    found = {"impact_ratio": ratio(own, other), "parity_difference": difference(own, other)}
    if not labelled:
        return found
    own, other = groups.shares[1:].wilson(), references.shares[1:].wilson()
    for name, gap, quotient in zip(
        LABEL_RATES, difference(own, other).unstacked(), ratio(own, other).unstacked(), strict=True
    ):
        found[f"{name}_gap"] = gap
        found[f"{name}_ratio"] = quotient
    found.update({name: found[f"{rate}_gap"] for name, rate in NAMED_GAPS.items()})
    tpr, fpr = found["tpr_gap"], found["fpr_gap"]
    doubled = difference(tpr, Estimate(-fpr.value, -fpr.high, -fpr.low))
    found["average_odds_difference"] = Estimate(*(end / 2 for end in doubled))
    found["equalized_odds_gap"] = Estimate(*np.maximum(_absolute(tpr), _absolute(fpr)))
    found["treatment_equality_difference"] = difference(error_balance(groups), error_balance(references))
    return found


def _absolute(gap: Estimate) -> Estimate:
    nearest = np.maximum(np.maximum(gap.low, -gap.high), 0)
    return Estimate(np.abs(gap.value), nearest, np.maximum(np.abs(gap.low), np.abs(gap.high)))


def error_balance(tally: Tally) -> Estimate:
    """False negatives per false positive: the odds that an error is a false negative."""
    errors, square = (part[:, [FN, FP]].sum(-1) for part in (tally.weight, tally.square))
    size = divide(errors * errors, square)
    share = Share(tally.weight[:, FN], errors, size, size).wilson()
    return Estimate(*(divide(end, 1 - end) for end in share))
