"""Every diagnostic that the given columns allow, as one result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand._version import __version__
from evenhand.diagnostics.balance import balance
from evenhand.diagnostics.consistency import Neighbours
from evenhand.diagnostics.finding import finding
from evenhand.diagnostics.flips import Flips
from evenhand.diagnostics.graph import Graph, causal_paths, names_in
from evenhand.diagnostics.hidden import hidden_subgroups
from evenhand.diagnostics.proxies import proxies as find_proxies
from evenhand.diagnostics.study import Study
from evenhand.errors import InputError, listing, require_choice
from evenhand.predictor.encoding import Encoder
from evenhand.results import DictResult, jsonable
from evenhand.tables import ReadOptions, as_frame, is_path, open_table

PARTS = ("subgroups", "proxies", "data", "individuals", "flip_test", "causes")
MOST_COLUMNS = 1_000
_NEIGHBOURS = 5
_MODEL_NODE = "the model's decision"

Names = str | Sequence[str]


class Examination(DictResult):
    """What ``examine`` found. A part that was not run is None in ``to_dict()``."""

    kind = "examine"

    @property
    def finding(self) -> str:
        return self.data["finding"]

    @property
    def subgroups(self) -> pd.DataFrame:
        """The confirmed subgroups, one row each."""
        columns = ["measure", "rule", "size", "share", "rate", "peer_rate", "gap", "gap_ci", "p_adjusted"]
        return pd.DataFrame((self.data["subgroups"] or {}).get("findings", []), columns=columns)

    @property
    def proxies(self) -> pd.DataFrame:
        """Each attribute's proxies, the strongest first."""
        entries = self.data["proxies"] or []
        rows = [{**entry, **feature} for entry in entries for feature in entry["features"]]
        return pd.DataFrame(rows, columns=["attribute", "group", "column", "auc", "loss"])


def examine(
    df: Any,
    sensitive: Names,
    decision: str | None = None,
    *,
    label: str | None = None,
    score: str | None = None,
    model: Any = None,
    favorable: Any = None,
    graph: Any = None,
    resolving: Names = (),
    proxies: Names = (),
    drop: Names = (),
    keep: Names = (),
    only: Names = (),
    seed: int = 0,
    read: ReadOptions | None = None,
) -> Examination:
    """Look for where bias hides. With only ``sensitive``, it describes the data and finds proxies.

    Parameters
    ----------
    df, sensitive, decision, label, score, read : as in ``audit``. The table is loaded into memory.
    model : anything with ``predict``. It adds the flip test, and decides if no ``decision`` is given.
    favorable : the model's favourable class, if it is from elsewhere and does not predict 0 and 1.
    graph : causal edges between columns, as ``("sex", "job")`` or ``"sex -> job"``.
    resolving, proxies : the graph's accepted grounds for a decision, and its suspected stand-ins.
    drop, keep : columns to leave out, and columns to use although they look like identifiers or leaks.
    only : run just these of ``PARTS``.
    seed : it fixes every split and sample.
    """
    parts = names_in(only) or list(PARTS)
    for part in parts:
        require_choice("part", part, PARTS)
    if graph is None and (resolving or proxies):
        raise InputError("Resolving variables and proxies are nodes of a causal graph; give the graph too.")
    study = _study(df, sensitive, seed, read)
    study.read_outcomes(decision, label)
    if score is not None:
        study.read_score(score)
    if model is not None:
        study.read_model(model, favorable)
    study.read_features(names_in(drop), names_in(keep))

    flips = Flips(study.frame, study.subgroups, study.groups, seed)
    features, outcome = bool(study.encoder.features), study.outcome is not None
    steps: dict[str, tuple[Any, str, Any]] = {  # what each needs, in fact and in words, and how to run it
        "causes": (graph is not None, "a graph", lambda: _causes(study, graph, resolving, proxies)),
        "subgroups": (outcome, "a decision or a label", lambda: hidden_subgroups(study)),
        "proxies": (features, "a column that is not sensitive", lambda: find_proxies(study)),
        "data": (True, "", lambda: balance(study)),
        "individuals": (
            study.grounds and outcome,
            "features and a decision or label",
            lambda: _individuals(study),
        ),
        "flip_test": (study.scorer, "a model", lambda: study.scorer and flips.of_model(study.scorer)),
    }
    data: dict[str, Any] = {"schema": 1, "favourable": study.favourable, "rows": len(study.frame)}
    for part, (possible, need, run) in steps.items():
        if only and part in parts and not possible:
            raise InputError(f"The part {part!r} needs {need}.")
        data[part] = run() if possible and part in parts else None
    rules = {"sensitive": sensitive, "decision": decision, "label": label, "score": score}
    provenance = {"version": __version__, "rules": rules, "features": study.encoder.names, "seed": seed}
    data = jsonable({**data, "notes": study.notes, "provenance": provenance})
    return Examination({**data, "finding": finding(data)})


def _study(df: Any, sensitive: Names, seed: int, read: ReadOptions | None) -> Study:
    notes = []
    if is_path(df):
        with open_table(df, read) as table:
            df, notes = table.frame(), table.notes
    frame = as_frame(df)
    if frame.shape[1] > MOST_COLUMNS:
        raise InputError(f"The table has {frame.shape[1]:,} columns; at most {MOST_COLUMNS:,} are examined.")
    study = Study.of(frame, sensitive, seed)
    study.notes[:0] = notes
    return study


def _individuals(study: Study) -> dict[str, Any] | None:
    assert study.outcome is not None
    scores = study.outcome.astype(float) if study.scores is None else study.scores
    rows = np.flatnonzero(study.outcome >= 0)
    if len(rows) <= _NEIGHBOURS:
        study.notes.append(f"Consistency needs more than {_NEIGHBOURS} rows.")
        return None
    encoder = Encoder([study.encoder.features[position] for position in study.grounds])
    neighbours = Neighbours.of(encoder, study.features[:, study.grounds][rows], _NEIGHBOURS, seed=study.seed)
    value, *ends = neighbours.consistency(study.outcome[rows])
    outcome = "label" if study.decisions is None else "decision"
    return {
        "outcome": outcome,
        "consistency": value,
        "consistency_ci": ends,
        "neighbours": _NEIGHBOURS,
        "asked": neighbours.asked.sum(),
        "exact": neighbours.exact,
        "pairs_by": outcome if study.scores is None else "score",
        "pairs": [{**pair, "rows": rows[pair["rows"]] + 1} for pair in neighbours.unlike_pairs(scores[rows])],
    }


def _causes(study: Study, edges: Any, resolving: Names, proxies: Names) -> dict[str, Any]:
    """The paths to the decision, and its counterfactuals. A model is a node fed by all that it reads."""
    graph, frame = Graph.parse(edges, study.frame.columns), study.frame
    judge: Any = study.scorer
    if study.scorer:
        inputs = [name for name in study.scorer.columns(frame) if name in graph.parents]
        end, whole = _MODEL_NODE, Graph({**graph.parents, _MODEL_NODE: inputs})
    else:
        roles = [role for role in ("decision", "label") if study.columns.get(role) in graph.parents]
        if not roles:
            raise InputError("The graph must lead to the decision or the label, unless a model is given.")
        judge = end = study.columns[roles[0]]
        sides = study.decisions if roles[0] == "decision" else study.labels
        assert sides is not None
        whole, frame = graph, frame.assign(**{end: np.where(sides < 0, np.nan, sides)})
    counterfactual = Flips(frame, study.subgroups, study.groups, study.seed).along(graph, judge)
    attributes = list(counterfactual["attributes"])
    if absent := [name for name in study.subgroups.columns if name not in attributes]:
        study.notes.append(f"The graph says nothing of {listing(absent)}.")
    paths = causal_paths(whole, attributes, end, resolving=resolving, proxies=proxies)
    return {"outcome": end, "paths": paths, "counterfactual": counterfactual}
