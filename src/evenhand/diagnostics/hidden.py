"""Hidden subgroups: sought in one half of the rows, and confirmed and measured in the other."""

from __future__ import annotations

from typing import Any

import numpy as np

from evenhand.auditing.records import records
from evenhand.diagnostics.conditions import MIN_ROWS, Conditions, term_text
from evenhand.diagnostics.search import Candidate, Search, gap_z
from evenhand.diagnostics.study import Study
from evenhand.measures.intervals import Share, critical, difference
from evenhand.measures.significance import fisher
from evenhand.threads import side_by_side

LEVEL = 0.05  #: the chance of any false finding, over all searches
MOST_SEARCHED = 50_000


def hidden_subgroups(study: Study) -> dict[str, Any]:
    """Sensitive groups that fare worse than their peers: the other people who meet the same conditions.

    Comparing with peers keeps a plain cause of the decision, such as a low income, from passing as a finding.
    """
    assert study.outcome is not None
    order = np.random.default_rng(study.seed).permutation(np.flatnonzero(study.outcome >= 0))
    searched, unseen = map(np.sort, np.split(order, [min(len(order) // 2, MOST_SEARCHED)]))
    columns = [
        Conditions.of(study.encoder.features[i], study.features[:, i], searched) for i in study.grounds
    ]
    measures = _measures(study)

    def trial(measure: str) -> tuple[str, Search, list[Candidate]]:
        among, bad = measures[measure]
        search, check = (Search(study.codes, columns, bad, rows[among[rows]]) for rows in (searched, unseen))
        found = [*search.candidates(settings=True, most=3), *search.candidates(settings=False, most=2)]
        return measure, check, found

    trials = side_by_side(trial, list(measures), "Searching for subgroups")
    tests = sum(len(found) for _, _, found in trials)
    return {
        "measures": list(measures),
        "rows_searched": len(searched),
        "rows_unseen": len(unseen),
        "searchable": len(searched) >= 2 * MIN_ROWS,
        "tested": tests,
        "findings": [finding for tried in trials for finding in _confirmed(study, *tried, tests)],
    }


def _measures(study: Study) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each rate: whom it is taken over, and who counts as faring badly."""
    decisions, labels = study.decisions, study.labels
    if decisions is None:
        assert labels is not None
        return {"base_rate": (labels >= 0, labels == 0)}
    measures = {"selection_rate": (decisions >= 0, decisions == 0)}
    if labels is not None:
        measures |= {"tpr": (labels == 1, decisions == 0), "accuracy": (labels >= 0, decisions != labels)}
    return measures


def _confirmed(
    study: Study, measure: str, check: Search, candidates: list[Candidate], tests: int
) -> list[dict[str, Any]]:
    """The candidates that the unseen rows bear out, the surest large gap first.

    A finding must also say something new: its conditions must matter, and most of its people and a gap
    must remain once those in earlier findings are set aside.
    """
    findings, rest = [], check
    for candidate in candidates:
        counts = check.counts(candidate)
        whole = check.counts(candidate._replace(setting=())) if candidate.setting else None
        if min(gap_z(counts, whole, least=1), gap_z(rest.counts(candidate), least=1)) < critical(LEVEL):
            continue
        if candidate.setting and rest.counts(candidate)[2:].sum() < counts[2:].sum() / 2:
            continue
        peers, members = (Share.of([well], [well + badly]) for well, badly in counts.reshape(2, 2))
        if (p := tests * fisher(members[0], peers[0]).two_sided) <= LEVEL:
            rates = {"rate": members.wilson(), "peer_rate": peers.wilson()}
            figures = {"n": counts[2:].sum(keepdims=True), "peers": counts[:2].sum(keepdims=True), **rates}
            measured = records({**figures, "gap": difference(*rates.values())})[0]
            findings.append(
                {"measure": measure, **_described(study, check, candidate), **measured, "p_adjusted": p}
            )
            rest = rest.without(candidate)
    return sorted(findings, key=lambda finding: finding["gap_ci"][1])


def _described(study: Study, check: Search, candidate: Candidate) -> dict[str, Any]:
    attributes = [study.subgroups.attributes[position] for position in candidate.attributes]
    group = {a.column: a.name(level) for a, level in zip(attributes, candidate.levels, strict=True)}
    setting = [check.columns[column].terms[condition] for column, condition in candidate.setting]
    everybody = Search(check.groups, check.columns, check.bad, np.arange(len(study.frame)))
    size = int(everybody.counts(candidate)[2:].sum())
    words = [f"{column} = {value}" for column, value in group.items()] + list(map(term_text, setting))
    rule = {"rule": " and ".join(words), "group": group, "conditions": setting}
    return {**rule, "size": size, "share": size / len(study.frame)}
