"""Every method on the same repeated splits, and a recommendation checked on untouched rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.comparison.choice import choose, contenders
from evenhand.comparison.evaluation import Evaluation
from evenhand.comparison.request import CompareRequest
from evenhand.comparison.results import CompareResult, Contender, Holdout, MethodSummary
from evenhand.comparison.task import Task
from evenhand.errors import InputError, require_choice
from evenhand.measures.rates import Tally
from evenhand.methods.learners import Learner
from evenhand.methods.registry import METHODS, method_class, settings_of
from evenhand.options import option
from evenhand.parallel import in_parallel
from evenhand.preparing.request import names_in
from evenhand.tables import ReadOptions

WITH_ATTRIBUTES = "none-with-attributes"  #: the second baseline; it is shown but never recommended
_SHARE = 0.3


def compare(
    X: Any,
    y: Any = None,
    sensitive: Any = None,
    *,
    label: str | None = None,
    methods: str | Sequence[str] | None = None,
    estimator: Any = None,
    target: float = 0.8,
    repeats: int = 5,
    blind_only: bool = False,
    favorable: Any = None,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    read: ReadOptions | None = None,
    encoding: str | None = None,
    n_jobs: int | None = -1,
    random_state: int = 0,
) -> CompareResult:
    """Try mitigation methods on your own data, and recommend one.

    30% of the rows are set aside. The rest is split 70/30 ``repeats`` times, the same way for every
    method. The recommended method is then trained on all of that rest and measured on the rows set aside.

    Parameters
    ----------
    X : table, array, path or Dataset
        The features and the sensitive columns. A bundled data set brings its own rules.
    y : array-like or str, optional
        The labels, or a rule on a column of ``X`` such as ``"repaid=Yes"``.
    sensitive : str, int or sequence of them
        The sensitive columns, as rules such as ``"age>25"``, or as positions.
    label : str, optional
        The label rule, by the name that the command gives it.
    methods : str or sequence of str, optional
        Their names; by default all. Both baselines are always included.
    estimator : {"boosting", "logistic", "forest"} or classifier, optional
        The learner that the methods share; by default boosting.
    target : float, default=0.8
        The lowest acceptable ratio of selection rates.
    repeats : int, default=5
        How many splits to average over.
    blind_only : bool, default=False
        Recommend only a method that needs no sensitive column to decide.
    favorable : object, optional
        The favourable class in ``y``, unless the labels are 0 and 1 or booleans.
    drop : str or sequence of str, default=()
        Columns to leave out.
    keep : str or sequence of str, default=()
        Columns to use although they look like identifiers, dates or leaks, which are otherwise left out.
    read : ReadOptions, optional
        How to read a file whose layout is ambiguous.
    encoding : str, optional
        The encoding of a text file. By default it is detected.
    n_jobs : int, default=-1
        How many cores to use; -1 is all. No result depends on it.
    random_state : int, default=0
        The seed of every split and fit.

    Returns
    -------
    CompareResult
        Each method's figures, and as ``model`` the recommended one.

    Examples
    --------
    >>> import evenhand as eh
    >>> result = eh.compare(eh.datasets.load("german"), methods=["reweighing"], repeats=1, n_jobs=1)
    >>> list(result.table.index)
    ['none', 'none-with-attributes', 'reweighing']
    """
    request = CompareRequest.of(locals())
    if repeats < 1:
        raise InputError(f"{option('repeats')} must be at least 1; got {repeats}.")
    asked = names_in(methods) or list(METHODS)
    for name in asked:
        require_choice("method", name, [*METHODS, WITH_ATTRIBUTES])
    names = list(dict.fromkeys(["none", WITH_ATTRIBUTES, *asked]))
    estimator = Learner("boosting" if estimator is None else estimator, random_state).estimator
    settings = {"estimator": estimator, "random_state": random_state}
    task, people = Task.of(request)
    rng = np.random.default_rng(random_state)
    rest, test = task.split(_SHARE, rng)
    splits = [rest.split(_SHARE, rng) for _ in range(repeats)]
    jobs = [(name, *split) for name in names for split in splits]
    done = in_parallel(partial(_trial, settings), jobs, "Comparing methods", n_jobs, "processes")
    trials = {name: done[i * repeats : (i + 1) * repeats] for i, name in enumerate(names)}
    if error := _error(trials["none"]):
        raise InputError(f"The learner alone could not be trained: {error}")

    evaluations = [Evaluation(validation, people) for _, validation in splits]
    judged = contenders(
        rest, {name: _pooled(trials[name], evaluations) for name in names if not _error(trials[name])}
    )
    rows = [_row(name, trials[name], evaluations, judged.get(name)) for name in names]
    _mark_frontier([row for row in rows if not row["error"] and not row["degenerate"]])
    allowed = {row["method"] for row in rows if row["blind"] or not blind_only} - {WITH_ATTRIBUTES}
    winner = choose([contender for name, contender in judged.items() if name in allowed])

    models = {
        name: rest.fit(name, **settings, n_jobs=n_jobs) for name in dict.fromkeys(["none", winner.method])
    }
    model = models[winner.method]
    final = Evaluation(test, people)
    holdout = Holdout(baseline=final.report(models["none"]), model=final.report(model))
    return CompareResult(
        **final.shared_fields(request, estimator, model, holdout),
        finding=f"{_advice(winner, model.blind)} {holdout.finding(target, len(test))}",
        repeats=repeats,
        recommended=winner.method if winner.meets else None,
        methods=[MethodSummary.of(row) for row in rows],
    )


def _advice(winner: Contender, blind: bool) -> str:
    caution = "" if blind else " It needs the sensitive columns to decide; --blind-only rules that out."
    if winner.meets:
        why = "the most accurate method that meets the target, allowing for noise"
        return f"Recommended: {winner.method}, {why}.{caution}"
    return f"No method clearly meets the target; {winner.method} comes closest.{caution}"


@dataclass
class Trial:
    """One method on one split."""

    decisions: Any = None
    seconds: float = 0.0
    notes: Sequence[str] = ()
    error: str | None = None


def _trial(settings: dict[str, Any], job: tuple[str, Task, Task]) -> Trial:
    name, train, validation = job
    aware = name == WITH_ATTRIBUTES
    start = time.perf_counter()
    try:
        model = train.fit("none" if aware else name, **settings, use_sensitive=aware, n_jobs=1)
        return Trial(validation.decisions(model), time.perf_counter() - start, model.notes_)
    except Exception as error:  # shown in the method's own row; it must not stop the others
        cause = " ".join(str(error).split())
        return Trial(error=cause if isinstance(error, InputError) else f"{type(error).__name__}: {cause}")


def _error(trials: list[Trial]) -> str | None:
    return next((trial.error for trial in trials if trial.error), None)


def _pooled(trials: list[Trial], evaluations: list[Evaluation]) -> Tally:
    """The splits overlap, so their counts are scaled down to the number of different rows expected in them."""
    people: Any = sum(
        e.test.tally(trial.decisions).people for e, trial in zip(evaluations, trials, strict=True)
    )
    people *= (1 - (1 - _SHARE) ** len(trials)) / (_SHARE * len(trials))
    return Tally(people, people, people)


def _row(
    name: str, trials: list[Trial], evaluations: list[Evaluation], contender: Contender | None
) -> dict[str, Any]:
    method = "none" if name == WITH_ATTRIBUTES else name
    about = method_class(method).about
    row = {
        "method": name,
        "stage": about.stage,
        "blind": about.blind and name != WITH_ATTRIBUTES,
        "baseline": method == "none",
        "uses_learner": "estimator" in settings_of(method),
        "error": _error(trials),
        "frontier": False,
        "meets_target": contender is not None and contender.meets,
        "notes": list(dict.fromkeys(note for trial in trials for note in trial.notes))[:5],
    }
    if contender is None:
        return row
    summaries = pd.DataFrame(
        [e.summary(trial.decisions) for e, trial in zip(evaluations, trials, strict=True)]
    )
    seconds = np.mean([trial.seconds for trial in trials])
    row |= {**summaries.mean(skipna=False), **summaries.std(skipna=False).add_suffix("_sd")}
    return row | {"seconds": seconds, "chance": contender.chance, "degenerate": contender.degenerate}


def _mark_frontier(rows: list[dict[str, Any]]) -> None:
    """Mark the methods that no other beats on both accuracy and the worst ratio."""
    points = np.nan_to_num([[row["accuracy"], row["worst_ratio"]] for row in rows])
    for row, point in zip(rows, points, strict=True):
        row["frontier"] = not ((points >= point).all(axis=1) & (points > point).any(axis=1)).any()
