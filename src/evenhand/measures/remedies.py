"""The fewest decisions that must change to reach a target ratio (Hattatoğlu 2021, section 3.2)."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from evenhand.measures.rates import FN, FP, TN, TP, UNLABELLED_NO, UNLABELLED_YES, f1_score
from evenhand.results import Record


class Remedy(Record):
    """Decisions to change, the ratio that results, and the most that it can cost."""

    added: int
    removed: int
    ratio: float
    accuracy_cost: float
    f1_cost: float


def remedies(group: np.ndarray, reference: np.ndarray, everyone: np.ndarray, target: float) -> dict[str, Any]:
    """The three ways to lift a group to the target, each with the most it can cost.

    The arguments count people by kind. The costs suppose that correct decisions are the ones changed;
    a decision without a label is taken to be correct, as in the thesis.
    """
    group, reference, everyone = (_as_labelled(counts) for counts in (group, reference, everyone))
    size, other = int(group.sum()), int(reference.sum())
    own, best = int(group[TP] + group[FP]), int(reference[TP] + reference[FP])
    goal = Fraction(str(target))
    lack = goal * best / other - Fraction(own, size)
    per_approval = Fraction(1, size)
    per_refusal = goal / other
    swaps = math.ceil(lack / (per_approval + per_refusal))
    ways = {
        "approve_more": (math.ceil(lack / per_approval), 0),
        "swap": (swaps, swaps),
        "approve_fewer": (0, math.ceil(lack / per_refusal)),
    }
    errors = everyone[FP] + everyone[FN]
    found: dict[str, Any] = dict.fromkeys(ways)
    for way, (added, removed) in ways.items():
        if removed >= best:
            continue  # nobody would be left selected in the reference, so there would be no ratio
        false_yes, false_no = min(added, group[TN]), min(removed, reference[TP])
        more_errors = 2 * (false_yes + false_no) - added - removed
        true_positives = everyone[TP] - false_no + added - false_yes
        found[way] = Remedy(
            added=added,
            removed=removed,
            ratio=((own + added) / size) / ((best - removed) / other),
            accuracy_cost=more_errors / everyone.sum(),
            f1_cost=f1_score(everyone[TP], errors) - f1_score(true_positives, errors + more_errors),
        )
    return found


def _as_labelled(counts: np.ndarray) -> np.ndarray:
    folded = counts[:UNLABELLED_NO].copy()
    folded[[TN, TP]] += counts[[UNLABELLED_NO, UNLABELLED_YES]]
    return folded
