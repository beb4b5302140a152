"""Train one method, or the best of three, and measure it beside its baseline on untouched rows."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from evenhand.comparison.choice import Contender, choose
from evenhand.comparison.evaluation import Evaluation, extreme_pair
from evenhand.comparison.outcome import ModelResult, held_out_finding, learner_name, provenance
from evenhand.comparison.task import Task
from evenhand.errors import InputError, require_choice, require_share
from evenhand.methods.registry import METHODS, method_class, settings_of
from evenhand.predictor.rows import folds
from evenhand.progress import track
from evenhand.threads import side_by_side

AUTO_METHODS = ("none", "coscfair", "parity")
CHOOSING_ROWS = 100_000  #: more would not change the choice


class FitResult(ModelResult):
    """A fitted ``model`` and its figures on the test rows."""

    kind = "fit"


def fit(
    X: Any,
    y: Any,
    sensitive: Any,
    *,
    method: str = "auto",
    estimator: Any = None,
    target: float = 0.8,
    test_share: float = 0.3,
    favorable: Any = None,
    random_state: int = 0,
    **settings: Any,
) -> FitResult:
    """Hold out a test share, train a method on the rest, and measure it beside the unmitigated learner.

    ``method="auto"`` tries no mitigation, COSCFair and parity, and takes the most accurate that meets
    ``target`` out of fold. Further ``settings`` go to the method. The model is ``result.model``.
    """
    task = Task.of(X, y, sensitive, favorable)
    return fit_task(task, method, estimator, target, test_share, random_state, settings)


def fit_task(
    task: Task, method: str, estimator: Any, target: float, test_share: float, seed: int, own: dict[str, Any]
) -> FitResult:
    require_choice("method", method, ["auto", *METHODS])
    require_share("target", target, allow_one=True)
    require_share("test_share", test_share)
    if unknown := sorted(own.keys() - settings_of("parity" if method == "auto" else method)):
        raise InputError(f"The method {method!r} has no setting {unknown[0]!r}.")
    if estimator is None:
        estimator = method_class("none" if method == "auto" else method).default_learner
    settings = {**own, "estimator": estimator, "target": target, "random_state": seed}
    rng = np.random.default_rng(seed)
    train, test = task.split(test_share, rng)
    contenders, lead = [], ""
    if method == "auto":
        # Only parity can honour its own settings, so with any of them there is nothing to choose.
        contenders = [] if own else _out_of_fold(train, settings, rng)
        method = choose(contenders, contenders[0]).method if contenders else "parity"
        if contenders and not any(contender.meets(contenders[0]) for contender in contenders):
            lead = f"Out of fold, no method clearly met the target; {method} came closest. "
    names = list(dict.fromkeys(["none", *(contender.method for contender in contenders), method]))
    models = {name: train.fit(name, **settings) for name in track(names, "Training", len(names))}
    evaluation = Evaluation(test, extreme_pair(task))
    reports = {name: evaluation.report(model, target) for name, model in models.items()}
    model, holdout = models[method], {"baseline": reports["none"], "model": reports[method]}
    notes = [*task.notes, *model.notes_]
    if "estimator" not in settings_of(method):
        notes.append(
            f"{method} trains a model of its own; the learner {learner_name(estimator)} is the baseline's only."
        )
    if own.get("strata") or own.get("constraint", "selection") != "selection":
        notes.append("The verdict is on selection rates, which are not what this model was constrained on.")
    data = {
        **task.describe(),
        "method": method,
        "learner": learner_name(estimator),
        "blind": model.blind,
        "target": target,
        "rows": {"total": len(task), "train": len(train), "test": len(test)},
        "finding": lead + held_out_finding(holdout, target, len(test)),
        "target_met": holdout["model"]["target_met"],
        "verdict": holdout["model"]["verdict"],
        "pair": evaluation.described_pair(),
        "holdout": holdout,
        "candidates": [
            {
                "method": contender.method,
                "chosen": contender.method == method,
                "out_of_fold": {**vars(contender), "meets": contender.meets(contenders[0])},
                "holdout": {
                    name: v for name, v in reports[contender.method].items() if name not in ("audit", "pairs")
                },
            }
            for contender in contenders
        ],
        "details": model.details(),
        "notes": list(dict.fromkeys(notes)),
        "provenance": provenance(task, seed),
    }
    return FitResult(data, model)


def _out_of_fold(train: Task, settings: dict[str, Any], rng: np.random.Generator) -> list[Contender]:
    """Each of the three methods, judged on decisions from models that did not see the row."""
    rows = train.take(np.sort(rng.permutation(len(train))[:CHOOSING_ROWS]))
    fold = folds(rows.cells, 3, rng)
    decisions = {method: np.empty(len(rows), dtype=bool) for method in AUTO_METHODS}
    jobs = [(method, fold == part) for method in AUTO_METHODS[::-1] for part in range(3)]  # slowest first

    def decide(job: tuple[str, np.ndarray]) -> None:
        method, held = job
        decisions[method][held] = rows.take(held).decisions(rows.take(~held).fit(method, **settings))

    with warnings.catch_warnings(action="ignore"):  # these models are thrown away
        side_by_side(decide, jobs, "Choosing a method", apart=settings["estimator"] != "boosting")
    return [
        Contender.of(method, rows, rows.tally(decisions[method]), settings["target"])
        for method in AUTO_METHODS
    ]
