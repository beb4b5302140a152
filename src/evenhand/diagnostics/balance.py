"""The data before any model: who is in it, with which labels, and whose values are missing."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import entr

from evenhand.diagnostics import results
from evenhand.diagnostics.study import Study
from evenhand.groups import Subgroups
from evenhand.measures.intervals import Share, difference, divide
from evenhand.measures.records import records, whole
from evenhand.results import Group

THIN = 30  #: fewer rows than this say little about a group
_MOST_LISTED = 20


def balance(study: Study) -> results.Balance:
    """The cells, as in table 5.2 of Hattatoğlu (2021), and what is lacking in them."""
    outcome = study.outcome if study.labels is None else study.labels
    subgroups = study.people.subgroups
    sizes = np.bincount(study.people.groups)
    groups = [subgroups.describe(code) for code in range(len(subgroups))]
    figures = {"group": groups, "n": sizes, "share": sizes / sizes.sum(), "thin": sizes < THIN}
    if outcome is not None:
        figures |= _rates(study.people.groups, outcome)
    cell = results.SubgroupSize if outcome is None else results.SubgroupOutcomes
    possible = math.prod(len(attribute.names) for attribute in subgroups.attributes)
    return results.Balance(
        outcome=None if outcome is None else "decision" if study.labels is None else "label",
        cells=sorted((cell(**row) for row in records(figures)), key=lambda cell: -cell.n),
        empty=list(itertools.islice(_empty(subgroups), _MOST_LISTED)),
        empty_count=possible - int(subgroups.known.sum()),
        missing=sorted(_missing(study), key=lambda entry: -(entry.spread or 0)),
        prejudice=[] if outcome is None else list(_prejudice(study, outcome)),
    )


def _rates(groups: np.ndarray, outcome: np.ndarray) -> dict[str, Any]:
    yes, no = (np.bincount(groups, outcome == side) for side in (1, 0))
    rate = Share.of(yes, yes + no).wilson()
    rest = Share.of(yes.sum() - yes, (yes + no).sum() - yes - no).wilson()
    return {"favourable": whole(yes), "unfavourable": whole(no), "rate": rate, "gap": difference(rate, rest)}


def _empty(subgroups: Subgroups) -> Iterator[Group]:
    """The combinations of sensitive values that nobody has."""
    present = set(map(tuple, subgroups.table.tolist()))
    for cell in itertools.product(*(range(len(attribute.names)) for attribute in subgroups.attributes)):
        if cell not in present:
            yield {a.column: a.name(level) for a, level in zip(subgroups.attributes, cell, strict=True)}


def _missing(study: Study) -> Iterator[results.MissingValues]:
    """Each column with blanks, and the share of every group that lacks it."""
    for name, blank in study.blanks():
        for attribute, codes in zip(study.people.subgroups.attributes, study.codes, strict=True):
            size = len(attribute.names) + 1
            people, lacking = (np.bincount(codes + 1, weight, size)[1:] for weight in (None, blank))
            shown = np.sort(np.argsort(-people, kind="stable")[:_MOST_LISTED])
            share = Share.of(lacking, people)[shown]
            names = [attribute.name(level) for level in shown]
            rows = records({"group": names, "n": whole(share.people), "rate": share.wilson()})
            groups = [results.BlankRate(**row) for row in rows]
            large = share.value[share.people >= THIN]
            spread = np.ptp(large) if len(large) > 1 else None
            yield results.MissingValues(column=name, attribute=attribute.column, spread=spread, groups=groups)


def _prejudice(study: Study, outcome: np.ndarray) -> Iterator[results.PrejudiceIndex]:
    """Kamishima's prejudice index in nats, for each attribute and for their intersection."""
    subgroups = study.people.subgroups
    groups = study.people.groups
    choices = [([name], codes) for name, codes in zip(subgroups.columns, study.codes, strict=True)]
    if len(choices) > 1:
        choices.append((subgroups.columns, np.where(subgroups.known[groups], groups, -1)))
    for names, codes in choices:
        known = (codes >= 0) & (outcome >= 0)
        cells = np.bincount(2 * codes[known] + outcome[known], minlength=2 * max(codes.max() + 1, 1))
        joint = divide(cells, known.sum()).reshape(-1, 2)
        group, label, both = (entr(part).sum() for part in (joint.sum(axis=1), joint.sum(axis=0), joint))
        index = np.maximum(group + label - both, 0)
        normalised = float(divide(index, np.sqrt(abs(group * label))))
        yield results.PrejudiceIndex(by=names, index=index, normalised=normalised)
