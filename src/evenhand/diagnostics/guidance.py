"""From a few answers about a decision to a measure, a method and the commands to run.

The questions draw on Makhlouf, Zhioua and Palamidessi (2021) and on the Aequitas fairness tree. The path
through them is evenhand's own, and reproduces neither diagram.
"""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evenhand.errors import InputError, require_choice
from evenhand.measures.goal import Goal
from evenhand.measures.meanings import MEANINGS
from evenhand.options import option, words
from evenhand.preparing.request import Names, PeopleRequest
from evenhand.results import OPTIONAL, Favourable, Group, Provenance, Record, Result
from evenhand.tables import ReadOptions, is_path


class Question(NamedTuple):
    text: str
    answers: dict[str, str]  #: each answer with its meaning


QUESTIONS = {
    "labels": Question(
        "Do you know the true outcomes, and can they be trusted?",
        {
            "trusted": "they were measured alike for every group",
            "doubtful": "they may carry past bias, or are known only for those selected",
            "none": "there are only decisions",
        },
    ),
    "explained": Question(
        "Does some column legitimately explain a gap between groups?",
        {"no": "no column justifies a gap", "yes": "one does, such as the job applied for"},
    ),
    "effect": Question(
        "Does acting on a person help or punish them?",
        {"helps": "a loan, a job, a treatment", "punishes": "detention, a fraud check, a dismissal"},
    ),
    "worse": Question(
        "Which error is worse?",
        {
            "missing": "failing to act on someone who qualifies",
            "acting": "acting on someone who does not qualify",
            "both": "they matter alike",
        },
    ),
    "cutoff": Question(
        "Is the cut-off fixed?",
        {
            "fixed": "one rule turns scores into decisions",
            "open": "it moves, or people read the score itself",
        },
    ),
}
CREDIT = (
    "The questions draw on Makhlouf, Zhioua and Palamidessi, “On the applicability of machine learning "
    "fairness notions” (2021), and on the Aequitas fairness tree. This guide reproduces neither diagram."
)
TO_RUN = "Run these, with your own names in place of the words in capitals:"
CONFLICTS = [
    "Equal selection rates and equalized odds cannot both hold, unless the decisions ignore the label.",
    "Equal selection rates cannot hold together with equal positive and negative predictive values.",
    "Equalized odds and predictive parity cannot both hold if anyone is wrongly selected "
    "(Chouldechova 2017).",
    "A calibrated score cannot be balanced for both classes, unless it predicts perfectly (Kleinberg, "
    "Mullainathan and Raghavan 2017).",
]
#: By the error to even out: the measure of a decision, the measures of a score, and the goal.
_BY_ERROR = {
    "refusal": ("equal_opportunity_difference", ["mean_score_positive"], Goal("equal_opportunity")),
    "favour": ("predictive_equality_difference", ["mean_score_negative"], Goal("equalized_odds")),
    "both": ("equalized_odds_gap", ["mean_score_positive", "mean_score_negative"], Goal("equalized_odds")),
}
_ERROR_WORDS = {
    "refusal": "The worse error is an unfavourable decision for someone with a favourable label.",
    "favour": "The worse error is a favourable decision for someone with an unfavourable label.",
    "both": "Both errors matter, so both rates are compared.",
}
_EXPLAINING = "EXPLAINING_COLUMN"


@dataclass(frozen=True, kw_only=True)
class GuideRequest(PeopleRequest):
    """The arguments of ``guide``."""

    labels: str
    explained: str | bool
    effect: str
    worse: str | None
    cutoff: str

    @property
    def harmful(self) -> str:
        """The error that harms the person."""
        return "missing" if self.effect == "helps" else "acting"

    def answers(self) -> dict[str, str]:
        """The answers that matter, with the defaults filled in."""
        given = {name: getattr(self, name) for name in QUESTIONS}
        given["worse"] = self.worse or self.harmful
        if not isinstance(self.explained, str):
            given["explained"] = "yes" if self.explained else "no"
        for name, answer in given.items():
            require_choice(f"answer for {option(name)} called", answer, QUESTIONS[name].answers)
        return {name: given[name] for name in needed(given)}


class AdvisedMeasure(Record):
    """A measure by its name in an audit, with its meaning."""

    name: str
    title: str
    text: str


class AdvisedMethod(Record):
    """A method and its constraint, by their names in ``fit``."""

    name: str = "parity"
    constraint: str


class BaseRate(Record):
    """The share of a group with the favourable label. It is empty if no group is sizeable."""

    group: Group | None = field(default=None, metadata=OPTIONAL)
    rate: float | None = field(default=None, metadata=OPTIONAL)


class BaseRates(Record):
    """The extremes among sizeable groups, and whether any rates differ beyond chance."""

    lowest: BaseRate
    highest: BaseRate
    differ: bool


class Guidance(Result):
    """A measure, a method and the commands to run, with the reasons.

    Attributes
    ----------
    finding : str
        The advice, in plain sentences.
    favourable : Favourable
        What was taken as the favourable decision and label.
    answers : mapping of str to str
        The answers that mattered, with the defaults filled in.
    main : AdvisedMeasure
        The main measure's ``name``, ``title`` and ``text``. Its key in the JSON is ``measure``.
    also : tuple of AdvisedMeasure
        The other measures worth a look.
    method : AdvisedMethod or None
        The ``name`` and ``constraint`` of the method to train with; None without labels.
    reasons : tuple of str
        Why the answers lead here.
    commands : tuple of str
        What to run. Words in capitals stand for your own names.
    base_rates : BaseRates or None
        The ``lowest`` and ``highest`` base rate and whether they ``differ``, if labels were read.
    conflicts : tuple of str
        The measures that cannot hold together if base rates differ.
    provenance : Provenance
        The version that gave the advice.

    Examples
    --------
    >>> import evenhand as eh
    >>> eh.guide(labels="trusted", worse="both").method.constraint
    'equalized_odds'
    """

    favourable: Favourable
    answers: Mapping[str, str]
    main: AdvisedMeasure = field(metadata={"key": "measure"})
    also: Sequence[AdvisedMeasure]
    method: AdvisedMethod | None
    reasons: Sequence[str]
    commands: Sequence[str]
    base_rates: BaseRates | None
    conflicts: Sequence[str]
    provenance: Provenance

    @property
    def measure(self) -> str:
        """The name of the main measure."""
        return self.main.name

    def __repr__(self) -> str:
        return f"{super().__repr__().rstrip()}\n{to_run(self)}"


def to_run(advice: Guidance) -> str:
    """The commands for a terminal: on one line each, however long, so that they can be pasted."""
    return "\n".join(["", TO_RUN, *advice.commands])


def needed(answers: dict[str, Any]) -> list[str]:
    """The questions that matter, given the answers so far. Without trusted labels there are no errors."""
    return [name for name in QUESTIONS if name != "worse" or answers.get("labels") in (None, "trusted")]


def guide(
    df: Any = None,
    *,
    labels: str,
    explained: str | bool = "no",
    effect: str = "helps",
    worse: str | None = None,
    cutoff: str = "fixed",
    sensitive: Names | None = None,
    label: str | None = None,
    read: ReadOptions | None = None,
    encoding: str | None = None,
) -> Guidance:
    """Choose a measure and a method from a few answers about a decision.

    Parameters
    ----------
    df : table, path or Dataset, optional
        The people. The commands name it and, with ``sensitive`` and ``label``, its base rates are compared.
    labels : {"trusted", "doubtful", "none"}
        Whether the true outcomes are known, and were measured alike for every group.
    explained : {"no", "yes"} or bool, default="no"
        Whether some column legitimately explains a gap between groups.
    effect : {"helps", "punishes"}, default="helps"
        What acting on a person does.
    worse : {"missing", "acting", "both"}, optional
        The worse error: failing to act on someone who qualifies, or acting on someone who does not. By
        default it is the one that harms the person.
    cutoff : {"fixed", "open"}, default="fixed"
        Whether one rule turns scores into decisions.
    sensitive : str or sequence of str, optional
        Column rules such as ``"race"`` or ``"age>25"``. A bundled data set has its own.
    label : str, optional
        The favourable true outcome, such as ``"repaid=Yes"``. A bundled data set has its own.
    read : ReadOptions, optional
        How to read a file whose layout is ambiguous.
    encoding : str, optional
        The encoding of a text file. By default it is detected.

    Returns
    -------
    Guidance
        The measure, the method and the commands to run, with the reasons.

    Examples
    --------
    >>> import evenhand as eh
    >>> eh.guide(labels="trusted", effect="punishes", worse="acting").measure
    'equal_opportunity_difference'
    """
    request = GuideRequest.of(locals())
    answers = request.answers()
    measures, goal, reasons = _choose(answers, request.harmful)
    main, *others = (AdvisedMeasure(name=name, **MEANINGS[name]._asdict()) for name in measures)
    method = None
    training = "Training a model needs labels."
    if labels != "none":
        method = AdvisedMethod(constraint="conditional" if goal.strata else goal.name)
        training = (
            f"To train a model, use the {method.name} method with the constraint {method.constraint!r}."
        )
    rates, favoured = _base_rates(request)
    acted_on = "being acted on" if effect == "helps" else "not being acted on"
    return Guidance(
        finding=f"Measure: {main.title.lower()}. {main.text} {training}",
        favourable=Favourable(decision=acted_on, label=favoured),
        answers=answers,
        main=main,
        also=others,
        method=method,
        reasons=reasons,
        commands=_commands(request, answers, method, goal),
        base_rates=rates,
        conflicts=CONFLICTS if method and (rates is None or rates.differ) else [],
        notes=[CREDIT],
        provenance=Provenance(),
        inputs=request.inputs,
    )


def _choose(answers: dict[str, str], harmful: str) -> tuple[list[str], Goal, list[str]]:
    """The measures, the main one first; the goal to train for; and why."""
    explained = answers["explained"] == "yes"
    moving = answers["cutoff"] == "open"
    if answers["labels"] == "trusted":
        error = {harmful: "refusal", "both": "both"}.get(answers["worse"], "favour")
        of_decision, of_score, goal = _BY_ERROR[error]
        measures = [*of_score, "calibration", "auc", of_decision] if moving else [of_decision]
        of_selection = "conditional_impact_ratio" if explained else "impact_ratio"
        measures += ["predictive_parity_difference", of_selection]
        reasons = [
            "The labels can be trusted, so compare people who have the same label.",
            _ERROR_WORDS[error],
        ]
    else:
        goal = Goal("selection", strata=_EXPLAINING if explained else ())
        measures = ["conditional_impact_ratio"] if explained else []
        measures += ["scoring_rate", "impact_ratio"] if moving else ["impact_ratio"]
        reasons = ["Error rates are only as sound as the labels, so compare selection rates instead."]
    if explained:
        reasons += ["Compare selection within each value of the explaining column, once sure it is no proxy."]
    if moving:
        reasons += ["A measure at one cut-off says little about another, so audit the score as well."]
    return measures, goal, reasons


def _commands(
    request: GuideRequest, answers: dict[str, str], method: AdvisedMethod | None, goal: Goal
) -> list[str]:
    def command(verb: str, **options: Any) -> str:
        given = {"sensitive": request.rule("sensitive") or "COLUMN", **options}
        said = [word for name, value in given.items() if value for word in words(name, value)]
        return shlex.join(["evenhand", verb, *request.source_words(), *said])

    label = request.rule("label") or "LABEL=FAVOURABLE"
    decision = "DECISION=FAVOURABLE"
    trusted = label if answers["labels"] == "trusted" else None
    strata = _EXPLAINING if answers["explained"] == "yes" else None
    score = "SCORE:high" if answers["cutoff"] == "open" else None
    commands = [command("audit", decision=decision, label=trusted, strata=strata, score=score)]
    commands.append(command("examine", decision=decision))
    if method:
        commands.append(
            command("fit", label=label, method=method.name, constraint=method.constraint, strata=goal.strata)
        )
    return commands


def _base_rates(request: GuideRequest) -> tuple[BaseRates | None, str | None]:
    """The base rates and the favourable label in words, if there are labels to read."""
    from evenhand.auditing import audit

    label = request.rule("label")
    if request.source is None or (label is None and is_path(request.source)):
        return None, None
    if label is None:
        raise InputError(f"Comparing base rates needs the label, such as {option('label', 'repaid=Yes')}.")
    result = audit(request.table, request.rule("sensitive"), label, read=request.reading)
    groups = [group for table in result.tables for group in table.groups]
    ranked = sorted(
        (group for group in groups if group.sizeable), key=lambda group: group.selection_rate or 0
    )
    rates = [BaseRate(group=group.group, rate=group.selection_rate) for group in ranked] or [BaseRate()]
    # Every group is compared with the best one, so the level is shared among all pairs.
    pairs = max(sum(math.comb(len(table.groups), 2) for table in result.tables), 1)
    differ = any(group.p_fisher is not None and group.p_fisher * pairs < 0.05 for group in groups)
    return BaseRates(lowest=rates[0], highest=rates[-1], differ=differ), result.favourable.decision
