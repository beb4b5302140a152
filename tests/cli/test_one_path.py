"""Python and the command line give one answer, and each names options in its own terms."""

import shlex

import numpy as np
import pandas as pd
import pytest
from samples import SENSITIVE, applicants, decisions

import evenhand as eh

X, Y = applicants(600)
UNTIDY = X.assign(
    customer_id=range(len(X)),
    applied=pd.date_range("2024-01-01", periods=len(X)).strftime("%Y-%m-%d"),
    written_off=1 - Y,
    grade=np.arange(len(X)) % 7,
    repaid=pd.Series(Y).map({1: "Yes", 0: "No"}).mask(X.index < 5),
)
GROUPS = "--sensitive race --sensitive sex"
TRAINING = f"train.csv {GROUPS} --label repaid=Yes --learner logistic"


@pytest.fixture(autouse=True)
def files(evenhand):
    decisions(600).to_csv("log.csv", index=False)
    UNTIDY.to_csv("train.csv", index=False)
    eh.save(eh.UnmitigatedClassifier("logistic", sensitive=SENSITIVE).fit(X, Y), "model.evenhand")


def fit(**options):
    return eh.fit("train.csv", "repaid=Yes", SENSITIVE, estimator="logistic", **options)


BOTH = {
    f"audit log.csv {GROUPS} --decision hired=Yes --label good=1 --score points:high --reference race=black": (
        lambda: eh.audit(
            "log.csv",
            SENSITIVE,
            "hired=Yes",
            label="good=1",
            score="points:high",
            reference={"race": "black"},
        )
    ),
    "audit --dataset german --target 0.9": lambda: eh.audit(eh.datasets.load("german"), target=0.9),
    f"fit {TRAINING} --method none --drop test --keep applied --text grade --seed 3": (
        lambda: fit(
            method="none", drop="test", keep="applied", read=eh.ReadOptions(text=["grade"]), random_state=3
        )
    ),
    f"fit {TRAINING} --no-worse-off --approve-share 0.5": lambda: fit(approve_share=0.5, no_worse_off=True),
    "fit --dataset german --method reweighing": lambda: eh.fit(
        eh.datasets.load("german"), method="reweighing"
    ),
    f"compare {TRAINING} --methods reweighing,repair --repeats 1 --blind-only --jobs 1": (
        lambda: eh.compare(
            "train.csv",
            label="repaid=Yes",
            sensitive=SENSITIVE,
            methods=["reweighing", "repair"],
            estimator="logistic",
            repeats=1,
            blind_only=True,
            n_jobs=1,
        )
    ),
    "predict model.evenhand train.csv --out out.csv --reasons": (
        lambda: eh.predict("model.evenhand", "train.csv", out="out.csv", reasons=True)
    ),
    f"examine train.csv {GROUPS} --label repaid=Yes --model model.evenhand --drop grade": (
        lambda: eh.examine("train.csv", SENSITIVE, label="repaid=Yes", model="model.evenhand", drop="grade")
    ),
    "explain model.evenhand train.csv --row 2 --set skill=2": (
        lambda: eh.explain("model.evenhand", "train.csv", row=2, changes={"skill": 2})
    ),
    f"guide train.csv {GROUPS} --label repaid=Yes --labels trusted": (
        lambda: eh.guide(labels="trusted", df="train.csv", sensitive=SENSITIVE, label="repaid=Yes")
    ),
}


def untimed(data):
    for method in data.get("methods", []):
        del method["seconds"]
    return data


@pytest.mark.parametrize("line", BOTH, ids=lambda line: line.split()[0])
def test_python_and_the_command_give_equal_json_and_the_recorded_command_repeats_it(evenhand, line):
    printed = untimed(evenhand(*shlex.split(line), "--json").json)
    assert untimed(BOTH[line]().to_dict()) == printed
    if line.split()[0] in ("audit", "fit", "compare", "examine"):
        again = shlex.split(printed["provenance"]["command"])[1:]
        assert untimed(evenhand(*again, "--json").json) == printed


def test_every_verb_is_held_to_that():
    from evenhand.cli import COMMANDS

    assert {line.split()[0] for line in BOTH} == set(COMMANDS)


@pytest.mark.parametrize("labels", ["repaid=Yes", Y[5:]], ids=["a rule", "an array"])
def test_python_leaves_out_an_id_a_date_and_a_leak(labels):
    table = UNTIDY if isinstance(labels, str) else UNTIDY[5:].drop(columns="repaid")
    result = eh.fit(table, labels, SENSITIVE, method="none")
    assert [entry.column for entry in result.left_out] == ["customer_id", "applied", "written_off"]
    assert result.holdout.model.accuracy < 0.85


@pytest.mark.parametrize("learner", ["logistic", "forest", "boosting"])
def test_a_model_of_an_array_still_takes_arrays_with_the_columns_that_were_left_out(learner):
    array = np.column_stack([X["sex"] == "M", X["skill"], Y, X["years"]])
    result = eh.fit(array, Y, [0], method="none", estimator=learner)
    flipped = np.column_stack([X["sex"] == "M", X["skill"], 1 - Y, X["years"]])
    assert [entry.column for entry in result.left_out] == ["x2"]
    assert (result.model.predict_proba(array) == result.model.predict_proba(flipped)).all()


@pytest.mark.parametrize(
    ("flags", "keywords", "in_shell", "in_python"),
    [
        ("--test-share 2", {"test_share": 2}, "--test-share must", "test_share= must"),
        ("--drop test --keep test", {"drop": "test", "keep": "test"}, "--drop and --keep", "drop= and keep="),
        (
            "--method none --confidence 0.9",
            {"method": "none", "confidence": 0.9},
            "--confidence",
            "confidence=",
        ),
        (
            "--constraint conditional",
            {"constraint": "conditional"},
            "--strata department",
            "strata='department'",
        ),
    ],
)
def test_an_error_names_the_option_in_the_callers_terms(evenhand, flags, keywords, in_shell, in_python):
    run = evenhand("fit", *TRAINING.split(), *flags.split())
    assert run.refused(in_shell) and in_python not in run.err
    with pytest.raises(eh.InputError, match=in_python) as raised:
        fit(**keywords)
    assert "--" not in str(raised.value)


def test_a_request_that_cannot_be_typed_has_no_command():
    assert eh.fit(X, Y, SENSITIVE, method="none").provenance.command is None
    assert fit(method="repair", level=0.5).provenance.command is None


def test_every_method_that_takes_a_goal_takes_it_as_constraint():
    assert (
        fit(method="reject-option", constraint="equal-opportunity").model.details()["thresholds"]
        == (fit(method="reject-option", rate="tpr").model.details()["thresholds"])
    )


def test_numpy_values_and_positions_are_recorded_as_they_would_be_typed():
    audited = eh.audit(UNTIDY, pd.Index(["SEX"]), "repaid=Yes", target=np.float64(0.9))
    assert (
        audited.provenance.command == "evenhand audit FILE --sensitive sex --decision repaid=Yes --target 0.9"
    )
    assert eh.audit(UNTIDY, 1, "repaid=Yes", target=0.9).to_dict() == audited.to_dict()
    assert "--seed 2" in fit(method="none", random_state=np.int64(2)).provenance.command
