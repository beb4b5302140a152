"""Hidden subgroups: sought in one half of the rows, and confirmed and measured in the other."""

from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.diagnostics.conditions import MIN_ROWS, Conditions
from evenhand.diagnostics.results import HiddenSubgroup, HiddenSubgroups
from evenhand.diagnostics.search import Hypothesis, SubgroupSearch, gap_z
from evenhand.diagnostics.study import Study
from evenhand.measures.intervals import Share, critical, difference
from evenhand.measures.records import records
from evenhand.measures.significance import fisher
from evenhand.parallel import on_threads

LEVEL = 0.05  #: the chance of any false finding, over all searches
MOST_SEARCHED = 50_000


def hidden_subgroups(study: Study) -> HiddenSubgroups:
    """Sensitive groups that fare worse than their peers: the other people who meet the same conditions.

    Comparing with peers keeps a plain cause of the decision, such as a low income, from passing as a finding.
    """
    assert study.outcome is not None
    order = np.random.default_rng(study.request.seed).permutation(np.flatnonzero(study.outcome >= 0))
    searched, unseen = map(np.sort, np.split(order, [min(len(order) // 2, MOST_SEARCHED)]))
    features = study.encoder.features
    columns = [Conditions.of(features[i], study.features[:, i], searched) for i in study.covariates]
    measures = _measures(study)

    def trial(measure: str) -> tuple[str, SubgroupSearch, list[Hypothesis]]:
        among, adverse = measures[measure]
        search = SubgroupSearch(study.codes, columns, adverse, searched[among[searched]])
        found = [*search.candidates(conditional=True, most=3), *search.candidates(conditional=False, most=2)]
        return measure, replace(search, rows=unseen[among[unseen]]), found

    trials = list(on_threads(trial, list(measures), "Searching for subgroups", study.request.n_jobs))
    tests = sum(len(found) for _, _, found in trials)
    return HiddenSubgroups(
        measures=list(measures),
        rows_searched=len(searched),
        rows_unseen=len(unseen),
        searchable=len(searched) >= 2 * MIN_ROWS,
        tested=tests,
        findings=[finding for tried in trials for finding in _confirmed(study, *tried, tests)],
    )


def _measures(study: Study) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each rate: whom it is taken over, and who counts as faring badly."""
    decisions = study.decisions
    labels = study.labels
    if decisions is None:
        assert labels is not None
        return {"base_rate": (labels >= 0, labels == 0)}
    measures = {"selection_rate": (decisions >= 0, decisions == 0)}
    if labels is not None:
        measures |= {"tpr": (labels == 1, decisions == 0), "accuracy": (labels >= 0, decisions != labels)}
    return measures


def _confirmed(
    study: Study, measure: str, holdout: SubgroupSearch, candidates: list[Hypothesis], tests: int
) -> list[HiddenSubgroup]:
    """The candidates that the unseen rows bear out, the surest large gap first.

    A finding must also say something new: its conditions must matter, and most of its people and a gap
    must remain once those in earlier findings are set aside.
    """
    findings = []
    rest = holdout
    for candidate in candidates:
        counts = holdout.counts(candidate)
        remaining = rest.counts(candidate)
        whole = holdout.counts(candidate._replace(conditions=())) if candidate.conditions else None
        if min(gap_z(counts, whole, least=1), gap_z(remaining, least=1)) < critical(LEVEL):
            continue
        if candidate.conditions and remaining[2:].sum() < counts[2:].sum() / 2:
            continue
        peers, members = (Share.of([well], [well + badly]) for well, badly in counts.reshape(2, 2))
        if (p := tests * fisher(members[0], peers[0]).two_sided) <= LEVEL:
            rates = {"rate": members.wilson(), "peer_rate": peers.wilson()}
            (figures,) = records({**rates, "gap": difference(*rates.values())})
            sizes = {"n": counts[2:].sum(), "peers": counts[:2].sum()}
            described = _described(study, holdout, candidate)
            findings.append(HiddenSubgroup(measure=measure, p_adjusted=p, **described, **sizes, **figures))
            rest = rest.without(candidate)
    return sorted(findings, key=lambda finding: finding.gap_ci[1])


def _described(study: Study, search: SubgroupSearch, candidate: Hypothesis) -> dict[str, Any]:
    """The fields that say who is in a subgroup."""
    attributes = [study.people.subgroups.attributes[position] for position in candidate.attributes]
    group = {a.column: a.name(level) for a, level in zip(attributes, candidate.levels, strict=True)}
    terms = [search.columns[column].term(condition) for column, condition in candidate.conditions]
    rule = " and ".join([*(f"{column} = {value}" for column, value in group.items()), *map(str, terms)])
    everybody = np.arange(len(study.features))
    size = replace(search, rows=everybody).counts(candidate)[2:].sum()
    return {"rule": rule, "group": group, "conditions": terms, "size": size, "share": size / len(everybody)}
