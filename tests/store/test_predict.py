"""Deciding with a saved model."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier
from store.variants import VARIANTS

import evenhand as eh

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
MODEL = FOLDERS[0] / "none-boosting.evenhand"
FILE = FOLDERS[0] / "rows.csv"
ROWS = pd.read_csv(FILE)
RECORDED = json.loads(MODEL.with_suffix(".json").read_text())


def imported_by_predicting(models, folder, *options):
    """The slow libraries that the command loads in a new process."""
    script = f"""
import sys
from evenhand.cli import evenhand
for model in sys.argv[1:]:
    evenhand.main(["predict", model, {str(FILE)!r}, "--out", "out.csv", *{options}], standalone_mode=False)
print("loaded:", *{{"sklearn", "lightgbm", "skops", "scipy", "joblib"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script, *models], cwd=folder, capture_output=True, text=True)
    assert done.stdout.count("decisions are favourable") == len(models), done.stderr
    return set(done.stdout.partition("loaded:")[2].split())


def test_no_built_in_learner_imports_scikit_learn(tmp_path):
    names = [name for name in VARIANTS if not name.endswith(("dates", "arrays"))]
    models = [folder / f"{name}.evenhand" for folder in FOLDERS for name in names]
    assert imported_by_predicting(models, tmp_path, "--reasons") <= {"scipy", "joblib"}


def test_a_small_table_needs_neither_scipy_nor_joblib(tmp_path):
    names = ["none", "none-boosting", "none-forest", "coscfair"]
    models = [folder / f"{name}.evenhand" for folder in FOLDERS for name in names]
    assert not imported_by_predicting(models, tmp_path)


@pytest.mark.parametrize("model", [MODEL, eh.load(MODEL), eh.load_predictor(MODEL)], ids=type)
@pytest.mark.parametrize("table", [FILE, ROWS, pl.from_pandas(ROWS)], ids=type)
def test_any_form_of_model_and_table(model, table, tmp_path):
    result = eh.predict(model, table, reasons=True, out=tmp_path / "out.csv")
    for scored in (eh.predict(model, table, reasons=True), pd.read_csv(tmp_path / "out.csv")):
        assert scored[ROWS.columns].equals(ROWS)
        assert scored["score"].tolist() == pytest.approx(RECORDED["scores"], abs=1e-12)
        assert scored["reason_1"].fillna("")[:12].tolist() == [
            row.split(";")[0] for row in RECORDED["reasons"]
        ]
    assert (result.rows, result.favourable_decisions) == (30, RECORDED["decisions"].count("1"))


def test_python_and_the_command_give_the_same_summary(evenhand, tmp_path):
    ROWS.assign(role="astronaut").to_csv("new.csv", index=False)
    result = eh.predict(MODEL, "new.csv", out="python.csv")
    assert evenhand("predict", MODEL, "new.csv", "--out", "shell.csv", "--json").json == result.to_dict()
    assert Path("python.csv").read_bytes() == Path("shell.csv").read_bytes()
    assert "In 'role', 30 row(s)" in result.notes[0]
    assert result.finding in repr(result) and result.finding in result.to_html()


def test_no_input_is_overwritten(tmp_path):
    model = tmp_path / "model.csv"
    model.write_bytes(MODEL.read_bytes())
    with pytest.raises(eh.InputError, match="also an input"):
        eh.predict(model, ROWS, out=model)
    assert model.read_bytes() == MODEL.read_bytes()


@pytest.mark.parametrize(
    ("model", "table", "cause"),
    [
        (DummyClassifier(), ROWS, "evenhand's own"),
        (eh.ParityClassifier(), ROWS, "not been fitted"),
        (MODEL, ROWS.drop(columns="skill"), "lacks 'skill'"),
        (MODEL, ROWS.assign(note=[1, "a"] * 15), "mixes types"),
        (MODEL, ROWS[:0], "no rows"),
    ],
)
def test_bad_input_is_refused(model, table, cause, tmp_path):
    with pytest.raises(eh.InputError, match=cause):
        eh.predict(model, table, out=tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


def test_reasons_need_to_know_the_favourable_class():
    labels = ["approve", "deny"] * 15
    predictor = eh.UnmitigatedClassifier("logistic", sensitive="sex").fit(ROWS, labels).predictor_
    with pytest.raises(eh.InputError, match="is favourable"):
        eh.predict(predictor, ROWS, reasons=True)
