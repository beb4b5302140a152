"""Train one method, or the best of three, and measure it beside its baseline on untouched rows."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.comparison.choice import choose, contenders
from evenhand.comparison.evaluation import Evaluation
from evenhand.comparison.request import FitRequest
from evenhand.comparison.results import Candidate, Contender, FitResult, Holdout
from evenhand.comparison.task import Task
from evenhand.errors import InputError, require_choice, require_share
from evenhand.measures.goal import Goal
from evenhand.methods.registry import METHODS, method_class, settings_of
from evenhand.options import option
from evenhand.parallel import on_threads
from evenhand.predictor.rows import folds
from evenhand.progress import track
from evenhand.tables import ReadOptions

AUTO_METHODS = ("none", "coscfair", "parity")
CHOOSING_ROWS = 100_000  #: more would not change the choice


def fit(
    X: Any,
    y: Any = None,
    sensitive: Any = None,
    *,
    label: str | None = None,
    method: str = "auto",
    estimator: Any = None,
    target: float = 0.8,
    test_share: float = 0.3,
    favorable: Any = None,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    read: ReadOptions | None = None,
    encoding: str | None = None,
    n_jobs: int | None = -1,
    random_state: int = 0,
    **settings: Any,
) -> FitResult:
    """Train a method, and measure it beside the unmitigated learner on rows held out.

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
    method : str, default="auto"
        A method's name. "auto" tries no mitigation, COSCFair and parity, and takes the most accurate
        that meets the target out of fold.
    estimator : {"boosting", "logistic", "forest"} or classifier, optional
        The learner. By default boosting, and for COSCFair the forest.
    target : float, default=0.8
        The lowest acceptable ratio of selection rates.
    test_share : float, default=0.3
        The share of each subgroup and label to hold out.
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
    **settings : dict
        The method's own settings, such as ``approve_share``.

    Returns
    -------
    FitResult
        The figures, and as ``model`` the model.

    Examples
    --------
    >>> import evenhand as eh
    >>> people = eh.datasets.load("german").frame.assign(customer_id=range(1000))
    >>> result = eh.fit(people, "credit=good", "sex", method="reweighing")
    >>> [entry.column for entry in result.left_out]
    ['customer_id']
    """
    request = FitRequest.of(locals())
    require_choice("method", method, ["auto", *METHODS])
    require_share("test_share", test_share)
    if estimator is None:
        estimator = method_class("none" if method == "auto" else method).default_learner
    own = _own_settings(request)
    settings = {**own, "estimator": estimator, "random_state": random_state, "n_jobs": n_jobs}
    task, people = Task.of(request)
    rng = np.random.default_rng(random_state)
    train, test = task.split(test_share, rng)
    # Only parity can honour its own settings, so with any of them there is nothing to choose.
    tried = _out_of_fold(train, settings, rng) if method == "auto" and not own else []
    if method == "auto":
        method = choose(tried).method if tried else "parity"
    names = AUTO_METHODS if tried else list(dict.fromkeys(["none", method]))
    models = {name: train.fit(name, **settings) for name in track(names, "Training", len(names))}

    evaluation = Evaluation(test, people)
    reports = {name: evaluation.report(model) for name, model in models.items()}
    holdout = Holdout(baseline=reports["none"], model=reports[method])
    finding = holdout.finding(target, len(test))
    if tried and not any(contender.meets for contender in tried):
        finding = f"Out of fold, no method clearly met the target; {method} came closest. {finding}"
    fields = evaluation.shared_fields(request, estimator, models[method], holdout)
    if "estimator" not in settings_of(method):
        fields["notes"].append(
            f"{method} trains a model of its own; the learner {fields['learner']} is the baseline's only."
        )
    if Goal(own.get("constraint", own.get("rate", "selection")), target, own.get("strata")) != task.goal:
        fields["notes"].append(
            "The verdict is on selection rates, which are not what this model was constrained on."
        )
    candidates = [
        Candidate(
            method=each.method,
            chosen=each.method == method,
            out_of_fold=each,
            holdout=dataclasses.replace(reports[each.method], pairs=None, audit=None),
        )
        for each in tried
    ]
    details = models[method].details()
    return FitResult(
        **fields, finding=finding, target_met=holdout.model.target_met, candidates=candidates, details=details
    )


def _own_settings(request: FitRequest) -> dict[str, Any]:
    own = dict(request.settings)
    known = settings_of("parity" if request.method == "auto" else request.method)
    if "constraint" in own and "rate" in known - own.keys():  # these methods call their goal a rate
        own["rate"] = own.pop("constraint")
    if unknown := sorted(own.keys() - known):
        raise InputError(f"The method {request.method!r} has no setting {option(unknown[0])}.")
    return own


def _out_of_fold(train: Task, settings: dict[str, Any], rng: np.random.Generator) -> list[Contender]:
    """Each of the three methods, judged on decisions from models that did not see the row."""
    rows = train.take(np.sort(rng.permutation(len(train))[:CHOOSING_ROWS]))
    fold = folds(rows.cells, 3, rng)
    jobs = [(method, fold == part) for method in AUTO_METHODS[::-1] for part in range(3)]  # slowest first
    # Boosting does best with one fit to a core. Other learners share the cores within a fit.
    across, within = (
        (settings["n_jobs"], 1) if settings["estimator"] == "boosting" else (1, settings["n_jobs"])
    )

    def decide(job: tuple[str, np.ndarray]) -> np.ndarray:
        method, held = job
        model = rows.take(~held).fit(method, **settings | {"n_jobs": within})
        return rows.take(held).decisions(model)

    decisions = {method: np.empty(len(rows), dtype=bool) for method in AUTO_METHODS}
    for (method, held), decided in zip(
        jobs, on_threads(decide, jobs, "Choosing a method", across), strict=True
    ):
        decisions[method][held] = decided
    return list(contenders(rows, {method: rows.tally(made) for method, made in decisions.items()}).values())
