"""What every registered method promises, and scikit-learn's own checks."""

import functools
import json
import pickle
import random
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import SENSITIVE, applicants
from sklearn.utils.estimator_checks import check_estimator

import evenhand as eh
from evenhand.methods.registry import METHODS, make_method, method_class
from evenhand.rules import Rule

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
every_method = pytest.mark.parametrize("name", METHODS)
X, Y = applicants(900)
NEW = applicants(200, seed=1)[0]

#: scikit-learn's checks that are expected to fail: for which methods, and why.
EXPECTED_FAILURES = [
    (
        "check_sample_weight_equivalence_on_dense_data",
        METHODS,
        "it also shuffles the rows, which changes seeded splits",
    ),
    ("check_classifiers_train", ["coscfair"], "it wants 83% accuracy, which evening out the labels gives up"),
]


def train(name, X=X, y=Y, sample_weight=None, **settings):
    return make_method(name, **{"sensitive": SENSITIVE, **settings}).fit(X, y, sample_weight)


fitted = functools.cache(train)


@every_method
def test_a_person_gets_the_same_score_alone_in_any_order_and_on_every_call(name):
    model = fitted(name)
    scores = model.predict_proba(NEW)
    assert (model.predict_proba(NEW[::-1])[::-1] == scores).all()
    assert (np.vstack([model.predict_proba(NEW[i : i + 1]) for i in range(12)]) == scores[:12]).all()
    assert (model.predict(NEW) == scores.argmax(axis=1)).all()
    assert set(model.predict(NEW)) == {0, 1}


def test_saved_models_give_the_same_scores_in_a_new_process(tmp_path):
    for name in METHODS:
        eh.save(fitted(name), tmp_path / name)
    NEW.to_parquet(tmp_path / "new.parquet")
    script = (
        "import json, sys, evenhand as eh\n"
        "models = map(eh.load, sys.argv[1:])\n"
        "print(json.dumps([[m.predict_proba('new.parquet').tolist(), m.details()] for m in models]))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script, *METHODS], cwd=tmp_path, capture_output=True, check=True
    )
    assert json.loads(printed.stdout) == [
        [fitted(n).predict_proba(NEW).tolist(), fitted(n).details()] for n in METHODS
    ]


@every_method
def test_the_coding_of_labels_and_groups_changes_nothing(name):
    def recode(frame):
        races = frame["race"].map({"white": 7, "black": 8, "asian": 9})
        return pl.from_pandas(frame.assign(race=races, sex=frame["sex"] == "F"))

    model = train(name, recode(X), np.where(Y, "approve", "deny"), favorable="approve")
    assert (model.predict_proba(recode(NEW))[:, 0] == fitted(name).predict_proba(NEW)[:, 1]).all()
    assert ((model.predict(recode(NEW)) == "approve") == fitted(name).predict(NEW)).all()


@every_method
def test_a_method_to_which_the_favourable_class_matters_asks_for_it(name):
    if method_class(name).about.needs_favorable:
        with pytest.raises(eh.InputError, match="favorable="):
            train(name, y=Y + 1)
    else:
        assert (train(name, y=Y + 1).predict(NEW) == fitted(name).predict(NEW) + 1).all()


@every_method
def test_weights_act_like_repeated_rows_or_are_refused(name):
    weight = np.random.default_rng(0).integers(0, 3, len(X))
    rows = np.repeat(np.arange(len(X)), weight)
    assert (
        train(name, sample_weight=weight).predict(NEW) == train(name, X.iloc[rows], Y[rows]).predict(NEW)
    ).all()
    tilted = np.where(Y, 0.3, 2.5)
    if method_class(name).about.fractional_weights:
        assert train(name, sample_weight=tilted).predict(NEW).mean() < fitted(name).predict(NEW).mean()
    else:
        with pytest.raises(eh.InputError, match="whole numbers"):
            train(name, sample_weight=tilted)


@every_method
def test_blind_methods_ignore_the_group_and_others_refuse_an_unseen_one(name):
    model = fitted(name)
    for changed in (NEW.drop(columns=SENSITIVE), NEW.assign(race="martian")):
        if model.blind:
            assert (model.predict_proba(changed) == model.predict_proba(NEW)).all()
        else:
            with pytest.raises(eh.InputError, match="race"):
                model.predict(changed)


@every_method
def test_unseen_categories_and_gaps_work(name):
    scores = fitted(name).predict_proba(NEW.assign(role="astronaut", skill=np.nan, district=None))
    assert ((scores >= 0) & (scores <= 1)).all()


@every_method
def test_three_attributes_with_tiny_and_blank_groups_work(name):
    frame = X.assign(
        race=np.r_[["rare", "rare", None, None, None], X["race"][5:]], sex=np.r_[["F"] * 5, X["sex"][5:]]
    )
    frame.loc[:4, "years"] = 9
    model = train(name, frame, np.r_[0, 1, 0, 1, 1, Y[5:]], sensitive=[*SENSITIVE, "years>5"])
    assert model.score(frame, Y) > 0.55


@every_method
def test_no_training_rows_are_kept_and_no_global_generator_is_touched(name, tmp_path):
    before = pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
    model = train(name, X.assign(note=[f"person-{i}" for i in range(len(X))]))
    assert pickle.dumps((np.random.get_state(), random.getstate())) == before  # noqa: NPY002
    assert b"person-" not in pickle.dumps(model)
    eh.save(model, tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not [entry for entry in archive.namelist() if entry.endswith("skops")]
        shapes = [np.load(archive.open(entry)).shape for entry in archive.namelist() if entry.endswith("npy")]
    assert not [shape for shape in shapes if len(X) in shape]


@every_method
def test_predicting_one_class_is_said(name):
    frame = pd.DataFrame({"race": ["a", "b"] * 200, "sex": "F", "x": 1.0})
    with pytest.warns(eh.EvenhandWarning, match="same decision"):
        train(name, frame, np.arange(400) % 20 > 1)


@every_method
def test_scikit_learns_own_checks(name, monkeypatch):
    """The checks' tables have no groups and name no favourable class, so the first column is cut in two."""
    model = make_method(name, estimator="logistic", sensitive="x0>0.5")
    monkeypatch.setattr(type(model), "needs_favorable", False)
    monkeypatch.setattr(
        "evenhand.methods.base.sensitive_rules", lambda _, columns: [Rule(columns[0], ">", "0.5")]
    )
    expected = {check: reason for check, methods, reason in EXPECTED_FAILURES if name in methods}
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None, on_skip=None)
    assert {r["check_name"]: str(r["exception"])[:150] for r in results if r["status"] == "failed"} == {}
