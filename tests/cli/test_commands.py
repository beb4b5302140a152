import os
import resource
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from samples import SENSITIVE, applicants, decisions, summed

import evenhand as eh

GROUPS = ["--sensitive", "race", "--sensitive", "sex"]
AUDIT = ["audit", "log.csv", *GROUPS, "--decision", "hired=Yes"]
FIT = ["fit", "train.csv", *GROUPS, "--label", "defaulted=no", "--learner", "logistic"]
PREDICT = ["predict", "model.evenhand", "train.csv", "--out", "out.csv"]
X, Y = applicants(800)


@pytest.fixture(autouse=True)
def files(evenhand):
    decisions(600).to_csv("log.csv", index=False)
    labels = pd.Series(Y).map({1: "no", 0: "yes"})
    X.assign(id=range(len(X)), defaulted=labels, written_off=1 - Y).to_csv("train.csv", index=False)
    eh.save(eh.UnmitigatedClassifier("logistic", sensitive=SENSITIVE).fit(X, Y), "model.evenhand")


@pytest.mark.parametrize(
    ("counts", "check", "strict"), [((200, 1000), 1, 1), ((8, 20), 0, 1), ((500, 1000), 0, 0)]
)
def test_check_sets_the_exit_status(evenhand, counts, check, strict):
    summed({"a": counts, "b": (500, 1000)}).to_csv("n.csv", index=False)
    words = ["audit", "n.csv", "--sensitive", "group", "--decision", "hired=yes", "--count", "n"]
    assert [evenhand(*words, *flags).status for flags in ([], ["--check"], ["--check", "--strict"])] == [
        0,
        check,
        strict,
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["audit", "log.csv", *GROUPS, "--decision", "hired"], "'hired=Yes'"),
        (["audit", "log.csv", "--sensitive", "rase", "--decision", "hired=Yes"], "Did you mean 'race'"),
        (["audit", "log.csv", "--sensitive", "age.years", "--decision", "hired=Yes"], "'age.years>"),
        (["audit", "nowhere.csv", *AUDIT[2:]], "nowhere.csv"),
        (["audit", *AUDIT[2:]], "FILE"),
        ([*AUDIT, "--target", "80"], "target"),
        ([*AUDIT, "--score", "points"], "points:high"),
        ([*AUDIT, "--wieght", "weight"], "--weight"),
        ([*FIT, "--method", "parit"], "Did you mean 'parity'"),
        ([*FIT, "--method", "none", "--approve-share", "0.3"], "--approve-share"),
        ([*FIT, "--out", "train.csv"], "input"),
        ([*PREDICT[:-1], "model.evenhand"], "input"),
        (["predict", "model.evenhand", "log.csv", "--out", "out.csv"], "'skill'"),
        (["predict", "log.csv", "log.csv", "--out", "out.csv"], "not an evenhand model"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(evenhand, tmp_path, words, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = evenhand(*words)
    assert run.refused(cause), run
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_fit_then_predict_without_the_label_and_the_sensitive_columns(evenhand):
    printed = evenhand(*FIT, "--method", "coscfair", "--out", "m.evenhand", "--json").json
    assert [entry["column"] for entry in printed["left_out"]] == ["id", "written_off"]
    new = X.drop(columns=SENSITIVE).assign(decision="mine", code="007")
    new.to_csv("new.csv", index=False)
    assert evenhand("predict", "m.evenhand", "new.csv", "--out", "out.csv").status == 0
    out = pd.read_csv("out.csv", dtype=str)
    assert out[new.columns].equals(pd.read_csv("new.csv", dtype=str))
    assert ((out["evenhand_decision"] == "no") == (out["score"].astype(float) > 0.5)).all()
    assert ((out["evenhand_decision"] == "no") == Y).mean() > 0.65


def test_keep_and_drop(evenhand):
    printed = evenhand(*FIT, "--method", "none", "--keep", "written_off", "--drop", "skill", "--json").json
    assert printed["holdout"]["model"]["accuracy"] == 1 and "skill" not in printed["features"]


def test_compare_saves_its_winner(evenhand):
    words = ["compare", *FIT[1:], "--methods", "parity,reject-option", "--repeats", "2", "--jobs", "1"]
    printed = evenhand(*words, "--blind-only", "--out", "best.evenhand", "--json").json
    assert eh.load("best.evenhand").about.name == printed["method"] == "parity"


def test_an_audit_loads_no_learner_and_no_plotting():
    script = f"import sys, atexit, evenhand.cli as c; atexit.register(lambda: print(*sys.modules)); c.main({AUDIT})"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "duckdb" in loaded and not {"sklearn", "scipy", "matplotlib"} & set(loaded)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "words",
    [PREDICT, [*FIT, "--method", "none", "--out", "out.csv"], [*AUDIT, "--report", "out.md"]],
    ids=lambda w: w[0],
)
def test_a_full_disk_keeps_the_earlier_output(tmp_path, words):
    (tmp_path / words[-1]).write_text("earlier")
    before = contents(tmp_path)
    run = subprocess.run(
        [sys.executable, "-B", "-m", "evenhand", *words],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert (run.returncode, run.stderr.count("\n")) == (2, 1), run.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_in_mid_write_keeps_the_earlier_output(tmp_path, sent):
    pd.concat([X] * 400).to_parquet("large.parquet")
    (tmp_path / "out.csv").write_text("earlier")
    before, deadline = contents(tmp_path), time.monotonic() + 120
    words = [
        sys.executable,
        "-m",
        "evenhand",
        "predict",
        "model.evenhand",
        "large.parquet",
        "--out",
        "out.csv",
        "--reasons",
    ]
    with subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(os.listdir()) == len(before) and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.005)
        process.send_signal(sent)
        assert (process.communicate()[1].strip(), process.returncode) == ("evenhand: Interrupted.", 130)
    assert contents(tmp_path) == before
