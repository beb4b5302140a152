"""From a few answers about a decision to a measure, a method and the commands to run.

The questions draw on Makhlouf, Zhioua and Palamidessi (2021) and on the Aequitas fairness tree. The path
through them is evenhand's own, and reproduces neither diagram.
"""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evenhand._version import __version__
from evenhand.errors import InputError, require_choice
from evenhand.measures.meanings import MEANINGS
from evenhand.results import DictResult, jsonable
from evenhand.tables import ReadOptions


class Question(NamedTuple):
    text: str
    answers: dict[str, str]  #: each answer with its meaning


QUESTIONS = {
    "labels": Question(
        "Do you know the true outcomes, and can they be trusted?",
        {
            "trusted": "they were measured alike for every group",
            "doubtful": "they may carry past bias, or are known only for those selected",
            "none": "there are only decisions",
        },
    ),
    "explained": Question(
        "Does some column legitimately explain a gap between groups?",
        {"no": "no column justifies a gap", "yes": "one does, such as the job applied for"},
    ),
    "effect": Question(
        "Does acting on a person help or punish them?",
        {"helps": "a loan, a job, a treatment", "punishes": "detention, a fraud check, a dismissal"},
    ),
    "worse": Question(
        "Which error is worse?",
        {
            "missing": "failing to act on someone who qualifies",
            "acting": "acting on someone who does not qualify",
            "both": "they matter alike",
        },
    ),
    "cutoff": Question(
        "Is the cut-off fixed?",
        {
            "fixed": "one rule turns scores into decisions",
            "open": "it moves, or people read the score itself",
        },
    ),
}
CREDIT = (
    "The questions draw on Makhlouf, Zhioua and Palamidessi, “On the applicability of machine learning "
    "fairness notions” (2021), and on the Aequitas fairness tree. This guide reproduces neither diagram."
)
TO_RUN = "Run these, with your own names in place of the words in capitals:"
CONFLICTS = [
    "Equal selection rates and equalized odds cannot both hold, unless the decisions ignore the label.",
    "Equal selection rates cannot hold together with equal positive and negative predictive values.",
    "Equalized odds and predictive parity cannot both hold if anyone is wrongly selected "
    "(Chouldechova 2017).",
    "A calibrated score cannot be balanced for both classes, unless it predicts perfectly (Kleinberg, "
    "Mullainathan and Raghavan 2017).",
]
#: By the error to even out: the measure of a decision, the measures of a score, and the constraint.
_BY_ERROR = {
    "refusal": ("equal_opportunity_difference", ["mean_score_positive"], "equal_opportunity"),
    "favour": ("predictive_equality_difference", ["mean_score_negative"], "equalized_odds"),
    "both": ("equalized_odds_gap", ["mean_score_positive", "mean_score_negative"], "equalized_odds"),
}
_ERROR_WORDS = {
    "refusal": "The worse error is an unfavourable decision for someone with a favourable label.",
    "favour": "The worse error is a favourable decision for someone with an unfavourable label.",
    "both": "Both errors matter, so both rates are compared.",
}


class Guidance(DictResult):
    """A measure, a method and the commands to run, with the reasons."""

    kind = "guide"

    @property
    def measure(self) -> str:
        return self.data["measure"]["name"]

    @property
    def commands(self) -> list[str]:
        return list(self.data["commands"])

    def to_run(self) -> str:
        """The commands for a terminal: on one line each, however long, so that they can be pasted."""
        return "\n".join(["", TO_RUN, *self.commands])

    def __repr__(self) -> str:
        return f"{super().__repr__().rstrip()}\n{self.to_run()}"


def needed(answers: dict[str, Any]) -> list[str]:
    """The questions that matter, given the answers so far. Without trusted labels there are no errors."""
    return [name for name in QUESTIONS if name != "worse" or answers.get("labels") in (None, "trusted")]


def guide(
    *,
    labels: str,
    explained: str | bool = "no",
    effect: str = "helps",
    worse: str | None = None,
    cutoff: str = "fixed",
    df: Any = None,
    sensitive: str | Sequence[str] | None = None,
    label: str | None = None,
    read: ReadOptions | None = None,
    source: Sequence[str] = ("FILE",),
) -> Guidance:
    """Choose a measure and a method. ``QUESTIONS`` lists the answers to each argument.

    ``worse`` defaults to the error that harms the person. With ``df``, ``sensitive`` and ``label``, the base
    rates are compared. ``source`` holds the words that name the data in the commands.

    >>> guide(labels="trusted", effect="punishes", worse="acting").measure
    'equal_opportunity_difference'
    """
    harmful = "missing" if effect == "helps" else "acting"
    explained = explained if isinstance(explained, str) else "yes" if explained else "no"
    given = {
        "labels": labels,
        "explained": explained,
        "effect": effect,
        "worse": worse or harmful,
        "cutoff": cutoff,
    }
    for name, answer in given.items():
        require_choice(f"answer for {name} called", answer, QUESTIONS[name].answers)
    answers = {name: given[name] for name in needed(given)}
    error = "both" if worse == "both" else "refusal" if given["worse"] == harmful else "favour"
    measures, constraint, reasons = _choose(answers, error)
    rates, favourable = (None, None) if df is None else _base_rates(df, sensitive, label, read)
    measure, *others = ({"name": name, **MEANINGS[name]._asdict()} for name in measures)
    differ = labels != "none" and (rates is None or rates["differ"])
    method = f"the parity method with the constraint {constraint!r}" if labels != "none" else None
    data = {
        "schema": 1,
        "favourable": {
            "decision": f"{'being' if effect == 'helps' else 'not being'} acted on",
            "label": favourable,
        },
        "finding": f"Measure: {measure['title'].lower()}. {measure['text']} "
        + (f"To train a model, use {method}." if method else "Training a model needs labels."),
        "answers": answers,
        "measure": measure,
        "also": others,
        "method": method and {"name": "parity", "constraint": constraint},
        "reasons": reasons,
        "commands": _commands(answers, constraint, source, sensitive, label),
        "base_rates": rates,
        "conflicts": CONFLICTS if differ else [],
        "notes": [CREDIT],
        "provenance": {"version": __version__},
    }
    return Guidance(jsonable(data))


def _choose(answers: dict[str, str], error: str) -> tuple[list[str], str, list[str]]:
    """The measures, the main one first; the constraint to train under; and why."""
    explained, moving = answers["explained"] == "yes", answers["cutoff"] == "open"
    if answers["labels"] == "trusted":
        of_decision, of_score, constraint = _BY_ERROR[error]
        measures = [*of_score, "calibration", "auc", of_decision] if moving else [of_decision]
        measures += [
            "predictive_parity_difference",
            "conditional_impact_ratio" if explained else "impact_ratio",
        ]
        reasons = [
            "The labels can be trusted, so compare people who have the same label.",
            _ERROR_WORDS[error],
        ]
    else:
        constraint = "conditional" if explained else "selection"
        measures = ["conditional_impact_ratio"] * explained + ["scoring_rate"] * moving + ["impact_ratio"]
        reasons = ["Error rates are only as sound as the labels, so compare selection rates instead."]
    if explained:
        reasons.append(
            "Compare selection within each value of the explaining column, once sure it is no proxy."
        )
    if moving:
        reasons.append("A measure at one cut-off says little about another, so audit the score as well.")
    return measures, constraint, reasons


def _commands(
    answers: dict[str, str], constraint: str, source: Sequence[str], sensitive: Any, label: Any
) -> list[str]:
    rules = [sensitive] if isinstance(sensitive, str) else list(sensitive or ["COLUMN"])
    shared = [*source, *(word for rule in rules for word in ("--sensitive", rule))]
    labelled, decided = ["--label", label or "LABEL=FAVOURABLE"], ["--decision", "DECISION=FAVOURABLE"]
    strata = ["--strata", "EXPLAINING_COLUMN"]
    audit = ["audit", *shared, *decided, *labelled * (answers["labels"] == "trusted")]
    audit += strata * (answers["explained"] == "yes") + ["--score", "SCORE:high"] * (
        answers["cutoff"] == "open"
    )
    commands = [audit, ["examine", *shared, *decided]]
    if answers["labels"] != "none":
        fit = ["fit", *shared, *labelled, "--method", "parity", "--constraint", constraint]
        commands.append(fit + strata * (constraint == "conditional"))
    return [shlex.join(["evenhand", *words]) for words in commands]


def _base_rates(
    df: Any, sensitive: Any, label: str | None, read: ReadOptions | None
) -> tuple[dict[str, Any], str]:
    """The lowest and highest base rate among sizeable subgroups, and whether any differ beyond chance."""
    from evenhand.auditing import audit

    if sensitive is None or label is None:
        raise InputError("Comparing base rates needs the sensitive columns and the label.")
    data = audit(df, sensitive, label, read=read).data
    everyone = [group for table in data["tables"] for group in table["groups"]]
    ranked = sorted((g for g in everyone if g["sizeable"]), key=lambda group: group["selection_rate"])
    rates = [{"group": group["group"], "rate": group["selection_rate"]} for group in ranked] or [{}]
    ends, p = (
        {"lowest": rates[0], "highest": rates[-1]},
        np.array([g["p_fisher"] for g in everyone], dtype=float),
    )
    # Every group is compared with the best one, so the level is shared among all pairs.
    pairs = sum(len(table["groups"]) * (len(table["groups"]) - 1) // 2 for table in data["tables"])
    return {**ends, "differ": bool((p * max(pairs, 1) < 0.05).any())}, data["favourable"]["decision"]
