"""Every method on the same repeated splits, and a recommendation checked on untouched rows."""

from __future__ import annotations

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from evenhand.comparison.choice import Contender, choose
from evenhand.comparison.evaluation import Evaluation, extreme_pair
from evenhand.comparison.outcome import ModelResult, held_out_finding, learner_name, provenance
from evenhand.comparison.task import Task
from evenhand.errors import InputError, require_choice, require_share
from evenhand.measures.rates import Tally
from evenhand.methods.learners import Learner
from evenhand.methods.registry import METHODS, method_class, settings_of
from evenhand.progress import track

WITH_ATTRIBUTES = "none-with-attributes"  #: the second baseline; it is shown but never recommended
_SHARE = 0.3


class CompareResult(ModelResult):
    """Each method's figures, and as ``model`` the recommended one, or else the closest."""

    kind = "compare"

    @property
    def recommended(self) -> str | None:
        """The most accurate method that meets the target, or None."""
        return self.data["recommended"]

    @property
    def table(self) -> pd.DataFrame:
        """One row per method: each measure's mean over the splits, and its standard deviation as ``_sd``."""
        return pd.DataFrame(self.data["methods"]).set_index("method")


@dataclass
class Trial:
    """One method on one split."""

    decisions: Any = None
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    error: str | None = None


def compare(
    X: Any,
    y: Any,
    sensitive: Any,
    *,
    methods: Sequence[str] | None = None,
    estimator: Any = None,
    target: float = 0.8,
    repeats: int = 5,
    blind_only: bool = False,
    favorable: Any = None,
    n_jobs: int | None = -1,
    random_state: int = 0,
) -> CompareResult:
    """Try mitigation methods on your own data, and recommend one.

    30% of the rows are set aside. The rest is split 70/30 ``repeats`` times, the same way for every
    method. The recommended method is then trained on all of that rest and measured on the rows set aside.

    Parameters
    ----------
    X, y, sensitive, favorable : as for any method.
    methods : names as on the command line; by default all. Both baselines are always included.
    estimator : the learner that the methods share.
    target : the lowest acceptable ratio of selection rates.
    blind_only : recommend only a method that needs no sensitive column to decide.
    n_jobs : how many fits to run at once, through joblib.
    """
    task = Task.of(X, y, sensitive, favorable)
    return compare_task(task, methods, estimator, target, repeats, blind_only, n_jobs, random_state)


def compare_task(
    task: Task,
    methods: Sequence[str] | None,
    estimator: Any,
    target: float,
    repeats: int,
    blind_only: bool,
    n_jobs: int | None,
    seed: int,
) -> CompareResult:
    require_share("target", target, allow_one=True)
    if repeats < 1:
        raise InputError("At least one repeat is needed.")
    names = list(
        dict.fromkeys(
            ["none", WITH_ATTRIBUTES, *([methods] if isinstance(methods, str) else methods or METHODS)]
        )
    )
    for name in names[2:]:
        require_choice("method", name, METHODS)
    estimator = Learner("boosting" if estimator is None else estimator, seed).estimator
    settings = {"estimator": estimator, "target": target, "random_state": seed}
    rng, pair = np.random.default_rng(seed), extreme_pair(task)
    rest, test = task.split(_SHARE, rng)
    splits = [rest.split(_SHARE, rng) for _ in range(repeats)]
    jobs = (delayed(run_trial)(name, *split, settings) for name in names for split in splits)
    done = list(
        track(Parallel(n_jobs, return_as="generator")(jobs), "Comparing methods", len(names) * repeats)
    )
    trials = {name: done[i * repeats : (i + 1) * repeats] for i, name in enumerate(names)}
    evaluations = [Evaluation(validation, pair) for _, validation in splits]
    rows = {name: _row(name, trials[name], evaluations) for name in names}
    if rows["none"]["error"]:
        raise InputError(f"The learner alone could not be trained: {rows['none']['error']}")
    contenders = [
        _contender(name, rest, trials[name], evaluations, target) for name in names if not rows[name]["error"]
    ]
    baseline = contenders[0]
    for contender in contenders:
        rows[contender.method].update(
            chance=contender.chance,
            meets_target=contender.meets(baseline),
            degenerate=contender.degenerate(baseline),
        )
    _mark_frontier([row for row in rows.values() if not row["error"] and not row["degenerate"]])
    eligible = [
        c for c in contenders if c.method != WITH_ATTRIBUTES and (rows[c.method]["blind"] or not blind_only)
    ]
    winner = choose(eligible, baseline)
    models = {name: rest.fit(name, **settings) for name in dict.fromkeys(["none", winner.method])}
    final, model = Evaluation(test, pair), models[winner.method]
    holdout = {"baseline": final.report(models["none"], target), "model": final.report(model, target)}
    lead = (
        f"Recommended: {winner.method}, the most accurate method that meets the target, allowing for noise."
        if winner.meets(baseline)
        else f"No method clearly meets the target; {winner.method} comes closest."
    ) + " It needs the sensitive columns to decide; --blind-only rules that out." * (not model.blind)
    data = {
        **task.describe(),
        "learner": learner_name(estimator),
        "target": target,
        "repeats": repeats,
        "rows": {"total": len(task), "train": len(rest), "test": len(test)},
        "finding": f"{lead} {held_out_finding(holdout, target, len(test))}",
        "recommended": winner.method if winner.meets(baseline) else None,
        "method": winner.method,
        "blind": model.blind,
        "verdict": holdout["model"]["verdict"],
        "pair": final.described_pair(),
        "methods": list(rows.values()),
        "holdout": holdout,
        "notes": list(dict.fromkeys([*task.notes, *model.notes_])),
        "provenance": provenance(task, seed),
    }
    return CompareResult(data, model)


def run_trial(name: str, train: Task, validation: Task, settings: dict[str, Any]) -> Trial:
    start = time.perf_counter()
    try:
        model = (
            train.fit("none", **settings, use_sensitive=True)
            if name == WITH_ATTRIBUTES
            else train.fit(name, **settings)
        )
        return Trial(validation.decisions(model), time.perf_counter() - start, model.notes_)
    except Exception as error:  # shown in the method's own row; it must not stop the others
        cause = " ".join(str(error).split())
        return Trial(error=cause if isinstance(error, InputError) else f"{type(error).__name__}: {cause}")


def _row(name: str, trials: list[Trial], evaluations: list[Evaluation]) -> dict[str, Any]:
    method = "none" if name == WITH_ATTRIBUTES else name
    about, error = method_class(method).about, next((trial.error for trial in trials if trial.error), None)
    row = {
        "method": name,
        "stage": about.stage,
        "blind": about.blind and name != WITH_ATTRIBUTES,
        "baseline": method == "none",
        "uses_learner": "estimator" in settings_of(method),
        "error": error,
        "frontier": False,
        "meets_target": False,
        "notes": list(dict.fromkeys(note for trial in trials for note in trial.notes))[:5],
    }
    if error:
        return row
    summaries = pd.DataFrame(
        [e.summary(trial.decisions) for e, trial in zip(evaluations, trials, strict=True)]
    )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # one repeat has no spread
        spread = summaries.std(skipna=False).add_suffix("_sd")
    return {
        **row,
        **summaries.mean(skipna=False),
        **spread,
        "seconds": np.mean([trial.seconds for trial in trials]),
    }


def _contender(
    name: str, rest: Task, trials: list[Trial], evaluations: list[Evaluation], target: float
) -> Contender:
    """The splits overlap, so their counts are scaled down to the number of different rows expected in them."""
    people: Any = sum(
        e.test.tally(trial.decisions).people for e, trial in zip(evaluations, trials, strict=True)
    )
    people *= (1 - (1 - _SHARE) ** len(trials)) / (_SHARE * len(trials))
    return Contender.of(name, rest, Tally(people, people, people), target)


def _mark_frontier(rows: list[dict[str, Any]]) -> None:
    """Mark the methods that no other beats on both accuracy and the worst ratio."""
    points = np.nan_to_num([[row["accuracy"], row["worst_ratio"]] for row in rows])
    for row, point in zip(rows, points, strict=True):
        row["frontier"] = not ((points >= point).all(axis=1) & (points > point).any(axis=1)).any()
