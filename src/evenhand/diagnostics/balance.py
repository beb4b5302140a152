"""The data before any model: who is in it, with which labels, and whose values are missing."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
from scipy.special import entr

from evenhand.auditing.records import records, whole
from evenhand.diagnostics.study import Study
from evenhand.measures.intervals import Share, difference, divide

THIN = 30  #: fewer rows than this say little about a group
_MOST_LISTED = 20


def balance(study: Study) -> dict[str, Any]:
    """The cells, as in table 5.2 of Hattatoğlu (2021), and what is lacking in them."""
    outcome = study.outcome if study.labels is None else study.labels
    subgroups, sizes = study.subgroups, np.bincount(study.groups)
    figures: dict[str, Any] = {"n": sizes, "share": sizes / sizes.sum(), "thin": sizes < THIN}
    if outcome is not None:
        figures |= _rates(study.groups, outcome)
    cells = records({"group": [subgroups.describe(code) for code in range(len(subgroups))], **figures})
    empty, empty_count = _empty(study)
    return {
        "outcome": None if outcome is None else "decision" if study.labels is None else "label",
        "cells": sorted(cells, key=lambda cell: -cell["n"]),
        "empty": empty,
        "empty_count": empty_count,
        "missing": _missing(study),
        "prejudice": [] if outcome is None else _prejudice(study, outcome),
    }


def _rates(groups: np.ndarray, outcome: np.ndarray) -> dict[str, Any]:
    yes, no = (np.bincount(groups, outcome == side) for side in (1, 0))
    rate, rest = Share.of(yes, yes + no).wilson(), Share.of(yes.sum() - yes, (yes + no).sum() - yes - no)
    return {
        "favourable": whole(yes),
        "unfavourable": whole(no),
        "rate": rate,
        "gap": difference(rate, rest.wilson()),
    }


def _empty(study: Study) -> tuple[list[dict[str, Any]], int]:
    """The first combinations of sensitive values that nobody has, and how many there are."""
    subgroups = study.subgroups
    present = set(map(tuple, subgroups.table[subgroups.known].tolist()))
    levels = [range(len(attribute.names)) for attribute in subgroups.attributes]
    absent = itertools.islice((c for c in itertools.product(*levels) if c not in present), _MOST_LISTED)
    listed = [
        {a.column: a.name(i) for a, i in zip(subgroups.attributes, cell, strict=True)} for cell in absent
    ]
    return listed, math.prod(map(len, levels)) - len(present)


def _missing(study: Study) -> list[dict[str, Any]]:
    """Each column with blanks, and the share of every group that lacks it. The most uneven come first."""
    found = []
    for name, blank in study.blanks():
        for attribute, codes in zip(study.subgroups.attributes, study.codes, strict=True):
            size = len(attribute.names) + 1
            people, lacking = (np.bincount(codes + 1, weight, size)[1:] for weight in (None, blank))
            shown = np.sort(np.argsort(-people, kind="stable")[:_MOST_LISTED])
            share = Share.of(lacking, people)[shown]
            names = [attribute.name(level) for level in shown]
            groups = records({"group": names, "n": whole(share.people), "rate": share.wilson()})
            large = share.value[share.people >= THIN]
            spread = float(np.ptp(large)) if len(large) > 1 else None
            found.append({"column": name, "attribute": attribute.column, "spread": spread, "groups": groups})
    return sorted(found, key=lambda entry: -(entry["spread"] or 0))


def _prejudice(study: Study, outcome: np.ndarray) -> list[dict[str, Any]]:
    """Kamishima's prejudice index in nats, for each attribute and for their intersection."""
    subgroups = study.subgroups
    choices = [([name], codes) for name, codes in zip(subgroups.columns, study.codes, strict=True)]
    if len(choices) > 1:
        choices.append((subgroups.columns, np.where(subgroups.known[study.groups], study.groups, -1)))
    found = []
    for names, codes in choices:
        known = (codes >= 0) & (outcome >= 0)
        cells = np.bincount(2 * codes[known] + outcome[known], minlength=2 * max(codes.max() + 1, 1))
        joint = divide(cells, known.sum()).reshape(-1, 2)
        group, label, both = (entr(part).sum() for part in (joint.sum(axis=1), joint.sum(axis=0), joint))
        index = np.maximum(group + label - both, 0)
        found.append({"by": names, "index": index, "normalised": divide(index, np.sqrt(abs(group * label)))})
    return found
