"""Every diagnostic that the given columns allow, as one result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from evenhand.diagnostics.balance import balance
from evenhand.diagnostics.consistency import Neighbours
from evenhand.diagnostics.finding import finding
from evenhand.diagnostics.flips import Intervention
from evenhand.diagnostics.graph import Graph
from evenhand.diagnostics.hidden import hidden_subgroups
from evenhand.diagnostics.proxies import predictability
from evenhand.diagnostics.request import ExamineRequest
from evenhand.diagnostics.results import Causes, Examination, Flips, Individuals
from evenhand.diagnostics.study import Study
from evenhand.errors import InputError, require_choice
from evenhand.options import option
from evenhand.predictor.encoding import Encoder
from evenhand.preparing import prepare
from evenhand.preparing.request import Names, names_in
from evenhand.results import Provenance
from evenhand.tables import ReadOptions

T = TypeVar("T")

_AN_OUTCOME = f"a decision or a label: give {option('decision')}, {option('label')} or {option('model')}"
#: Each part, and what it needs.
PARTS = {
    "subgroups": _AN_OUTCOME,
    "proxies": "a column that is not sensitive",
    "data": "rows",
    "individuals": f"features, and {_AN_OUTCOME}",
    "flip_test": f"a model: give {option('model')}",
    "causes": f"a graph: give {option('graph')}",
}
MOST_COLUMNS = 1_000
_NEIGHBOURS = 5
_MODEL_NODE = "the model's decision"


def examine(
    df: Any,
    sensitive: Names | None = None,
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
    n_jobs: int | None = -1,
    read: ReadOptions | None = None,
    encoding: str | None = None,
) -> Examination:
    """Look for where bias hides.

    Every part that the arguments allow is run. With only ``sensitive``, it describes the data and finds
    proxies.

    Parameters
    ----------
    df : table, path or Dataset
        The people. The table is loaded into memory, and may have up to 1,000 columns.
    sensitive : str or sequence of str, optional
        Column rules such as ``"race"`` or ``"age>25"``. Only a bundled data set needs none.
    decision : str, optional
        The favourable decision, such as ``"hired=Yes"``.
    label : str, optional
        The favourable true outcome. A bundled data set has its own.
    score : str, optional
        A score to compare similar people by, with its favourable end: ``"points:high"``.
    model : estimator or path, optional
        Anything with ``predict``, or a saved model. It adds the flip test, and decides if no
        ``decision`` is given.
    favorable : object, optional
        The model's favourable class, if it is from elsewhere and does not predict 0 and 1.
    graph : str or sequence, optional
        Causal edges between columns, each as ``"sex -> job"`` or ``("sex", "job")``.
    resolving : str or sequence of str, default=()
        The graph's nodes that you accept as grounds for a decision.
    proxies : str or sequence of str, default=()
        The graph's nodes that may stand in for a group.
    drop : str or sequence of str, default=()
        Columns to leave out.
    keep : str or sequence of str, default=()
        Columns to use although they look like identifiers or leaks.
    only : str or sequence of str, default=()
        Run just these of "subgroups", "proxies", "data", "individuals", "flip_test" and "causes".
    seed : int, default=0
        It fixes every split and sample.
    n_jobs : int, default=-1
        How many searches run side by side; -1 is one for each core. No figure depends on it.
    read : ReadOptions, optional
        How to read a file whose layout is ambiguous.
    encoding : str, optional
        The encoding of a text file. By default it is detected.

    Returns
    -------
    Examination
        The finding, and the figures of each part.

    Examples
    --------
    >>> import evenhand as eh
    >>> found = eh.examine(eh.datasets.load("german"), "age_group", only="proxies")
    >>> found.proxies.column[0]
    'housing'
    """
    request = ExamineRequest.of(locals())
    chosen = names_in(only)
    for name in chosen:
        require_choice("part", name, PARTS)
    if graph is None and (resolving or proxies):
        raise InputError(f"Resolving variables and proxies are nodes of a graph; give {option('graph')} too.")
    with prepare(request) as prepared:
        if (width := len(prepared.source.columns)) > MOST_COLUMNS:
            raise InputError(f"The table has {width:,} columns; at most {MOST_COLUMNS:,} are examined.")
        study = Study(request, prepared.people())

    def part(name: str, run: Callable[[Study], T], possible: bool) -> T | None:
        if name in chosen and not possible:
            raise InputError(f"The part {name!r} needs {PARTS[name]}.")
        return run(study) if possible and name in (chosen or PARTS) else None

    decided = study.outcome is not None
    rules = {name: prepared.selection.rules()[name] for name in ("sensitive", "decision", "label", "score")}
    command = request.command() if favorable is None else None  # the command has no such option
    result = Examination(
        finding="",
        favourable=study.favourable,
        rows=len(study.people.frame),
        causes=part("causes", _causes, graph is not None),
        hidden=part("subgroups", hidden_subgroups, decided),
        predictability=part("proxies", predictability, bool(study.encoder.features)),
        data=part("data", balance, True),
        individuals=part("individuals", _individuals, decided and bool(study.covariates)),
        flip_test=part("flip_test", _flips, model is not None),
        notes=study.notes,  # after the parts, which add to them
        provenance=Provenance(rules=rules, features=study.encoder.names, seed=seed, command=command),
        inputs=request.inputs,
    )
    return replace(result, finding=finding(result))


def _individuals(study: Study) -> Individuals | None:
    assert study.outcome is not None
    rows = np.flatnonzero(study.outcome >= 0)
    if len(rows) <= _NEIGHBOURS:
        study.notes.append(f"Consistency needs more than {_NEIGHBOURS} rows.")
        return None
    encoder = Encoder([study.encoder.features[position] for position in study.covariates])
    features = study.features[:, study.covariates][rows]
    neighbours = Neighbours.of(encoder, features, _NEIGHBOURS, seed=study.request.seed)
    value, low, high = neighbours.consistency(study.outcome[rows])
    scores = study.outcome.astype(float) if study.scores is None else study.scores
    outcome = "label" if study.decisions is None else "decision"
    return Individuals(
        outcome=outcome,
        consistency=value,
        consistency_ci=(low, high),
        neighbours=_NEIGHBOURS,
        asked=neighbours.asked.sum(),
        exact=neighbours.exact,
        pairs_by=outcome if study.scores is None else "score",
        pairs=neighbours.unlike_pairs(scores[rows], rows + 1),
    )


def _flips(study: Study) -> dict[str, Flips]:
    assert study.scorer
    return Intervention(study.people, study.scorer, study.request.seed).alone()


def _causes(study: Study) -> Causes:
    """The paths to the decision, and its counterfactuals. A model is a node fed by all that it reads."""
    request = study.request
    people = study.people
    graph = whole = Graph.parse(request.graph, people.frame.columns)
    if study.scorer:
        end = _MODEL_NODE
        inputs = [name for name in study.scorer.columns(people.frame) if name in graph.parents]
        whole = Graph({**graph.parents, end: inputs})
    else:
        outcomes = [(people.decision, study.decisions), (people.label, study.labels)]
        ends = [(each.column, sides) for each, sides in outcomes if each and each.column in graph.parents]
        if not ends:
            raise InputError(f"The graph must lead to the decision or the label, or give {option('model')}.")
        end, sides = ends[0]
        assert sides is not None
        people = replace(people, frame=people.frame.assign(**{end: np.where(sides < 0, np.nan, sides)}))
    flips, notes = Intervention(people, study.scorer or end, request.seed).along(graph)
    study.notes += notes
    paths = whole.judged_paths(list(flips.attributes), end, request.resolving, request.proxies)
    return Causes(outcome=end, paths=paths, counterfactual=flips)
