"""A table in memory with its rules applied: each row's subgroup and outcomes, and the other columns."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.errors import InputError
from evenhand.groups import Subgroups, outcome
from evenhand.options import option
from evenhand.preparing.inputs import read_labels
from evenhand.preparing.request import PeopleRequest
from evenhand.preparing.screening import screen
from evenhand.preparing.selection import Selection
from evenhand.preparing.source import Source
from evenhand.rules import Rule

FEWEST_ROWS = 20  #: to train and test on


@dataclass(frozen=True)
class Outcome:
    """The decisions or the labels."""

    sides: np.ndarray  #: 1 if favourable, 0 if not and -1 if blank
    classes: np.ndarray  #: the unfavourable and the favourable one, as the user spells them
    words: str  #: the favourable one as part of a sentence
    notes: list[str]
    column: str | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, rule: Rule) -> Outcome:
        sides, split = outcome(frame, str(rule))
        return cls(sides, np.array(split.classes()), split.words(), split.notes, rule.column)


@dataclass(frozen=True)
class People:
    frame: pd.DataFrame
    selection: Selection
    subgroups: Subgroups
    groups: np.ndarray  #: each row's subgroup
    decision: Outcome | None
    label: Outcome | None
    others: list[str]  #: the columns that no rule names, and that were not dropped or left out
    left_out: dict[str, str]  #: for training: each column that must not be a feature, and why
    notes: list[str]

    @classmethod
    def of(cls, request: PeopleRequest, source: Source, selection: Selection) -> People:
        rules = {"decision": selection.decision, "label": selection.label}
        sensitive = [rule.column for rule in selection.sensitive]
        named = [*(rule.column for rule in rules.values() if rule), *sensitive, *selection.amounts]
        for role, rule in rules.items():
            if rule and rule.column in sensitive:
                raise InputError(f"{rule.column!r} cannot be both sensitive and the {role}.")
        if both := [name for name in selection.drop if name in named]:
            raise InputError(f"{both[0]!r} is named by a rule and by {option('drop')}.")
        # Training does not even read a dropped column, so a fault in its cells stops nothing.
        frame = source.frame(
            [name for name in source.columns if not (request.trains and name in selection.drop)]
        )
        if frame.empty:
            raise InputError("The table has no rows.")
        decision, label = (Outcome.of(frame, rule) if rule else None for rule in rules.values())
        others = [name for name in frame if name not in named and name not in selection.drop]
        left_out: dict[str, str] = {}
        if request.trains:
            frame, label = _labelled(frame, label or _given_labels(request, len(frame)), selection)
            left_out = _unfit(frame[[*sensitive, *others]], label, sensitive, selection.keep)
            others = [name for name in others if name not in left_out]
        subgroups, groups = Subgroups.fit(frame, selection.sensitive)
        notes = [*source.notes, *subgroups.notes]
        for role, found in zip(rules, (decision, label), strict=True):
            notes += found.notes if found else []
            if found and (blank := int((found.sides < 0).sum())):
                notes.append(f"{blank:,} with a blank {role} left out of the measures that need one.")
        return cls(frame, selection, subgroups, groups, decision, label, others, left_out, notes)


def _given_labels(request: PeopleRequest, size: int) -> Outcome:
    if request.y is None:
        raise InputError(f"Say which outcome is favourable, such as {option('label', 'repaid=Yes')}.")
    classes, positive, sides = read_labels(request.y, request.favorable, size, must_know=True)
    return Outcome(sides, classes[[1 - positive, positive]], f"the label is {classes[positive]}", [])


def _labelled(frame: pd.DataFrame, label: Outcome, selection: Selection) -> tuple[pd.DataFrame, Outcome]:
    """The rows that can be learnt from."""
    if label.column in selection.keep:
        raise InputError(f"{label.column!r} is the label, so it cannot be a feature.")
    if not (label.sides == 0).any():
        raise InputError(f"Every labelled row meets '{selection.label}'; training needs both outcomes.")
    known = label.sides >= 0
    if known.sum() < FEWEST_ROWS:
        raise InputError(
            f"{known.sum()} labelled rows are too few to train and test on; the least is {FEWEST_ROWS}."
        )
    if known.all():
        return frame, label
    notes = [*label.notes, f"{(~known).sum():,} with a blank label left out."]
    return frame[known].reset_index(drop=True), replace(label, sides=label.sides[known], notes=notes)


def _unfit(frame: pd.DataFrame, label: Outcome, sensitive: list[str], keep: list[str]) -> dict[str, str]:
    left_out = screen(frame, label.sides, sensitive, keep)
    if left_out and len(left_out) + len(sensitive) == frame.shape[1]:
        name, reason = next(iter(left_out.items()))
        raise InputError(
            f"No feature is left. {name!r} was left out because {reason}; {option('keep')} brings a column back."
        )
    return left_out
