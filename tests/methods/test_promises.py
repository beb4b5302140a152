"""What every registered method promises."""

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
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import evenhand as eh
from evenhand.methods.registry import METHODS, make_method, method_class

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
every_method = pytest.mark.parametrize("name", METHODS)
X, Y = applicants(900)
NEW = applicants(200, seed=1)[0]

EVEN_OUT_LABELS = ("class-balancing", "coscfair")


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
def test_weights_count_or_are_refused(name):
    """Counting refusals thrice cuts the odds of approval to a third, so every method must approve fewer."""
    thrice = train(name, sample_weight=np.where(Y, 1, 3))
    if name not in EVEN_OUT_LABELS:
        assert thrice.predict(NEW).mean() < fitted(name).predict(NEW).mean() - 0.1
    wrong = pd.concat([X, X], ignore_index=True), np.r_[Y, 1 - Y]
    ignored = train(name, *wrong, sample_weight=np.repeat([1, 0], len(X)))
    assert (ignored.predict_proba(NEW) == fitted(name).predict_proba(NEW)).all()
    tilted = np.where(Y, 0.3, 2.5)
    if method_class(name).about.fractional_weights:
        assert train(name, sample_weight=tilted).predict(NEW).mean() < fitted(name).predict(NEW).mean()
    else:
        with pytest.raises(eh.InputError, match="whole numbers"):
            train(name, sample_weight=tilted)


@pytest.mark.parametrize("name", ["none", "prejudice-remover"])
def test_whole_weights_give_scikit_learns_weighted_logistic_regression(name):
    weight = np.random.default_rng(0).integers(0, 4, len(X)) * np.where(Y, 1, 2)
    numbers = X[["skill", "years"]]
    scaled = StandardScaler().fit(numbers, sample_weight=weight).transform(numbers)
    expected = LogisticRegression(tol=1e-8).fit(scaled, Y, weight).predict_proba(scaled)
    model = train(name, X[[*SENSITIVE, *numbers]], sample_weight=weight, estimator="logistic", eta=0)
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-3)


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
