import lightgbm
import numpy as np
import pandas as pd
import pytest
from samples import SENSITIVE, applicants
from scipy.special import logit

import evenhand as eh
from evenhand.predictor.boosted import BoostedTrees

X, Y = applicants(3000)
X["town"] = pd.Series(np.random.default_rng(0).integers(70, size=len(X)) // (1 + Y)).map("town {}".format)
NEW = X.assign(role=X["role"].where(X["skill"] > -1), years=X["years"].where(X["skill"] < 1))


@pytest.mark.parametrize("learner", ["logistic", "boosting"])
def test_a_long_table_and_a_short_one_give_the_same_scores(learner):
    model = eh.UnmitigatedClassifier(learner, sensitive=SENSITIVE).fit(X, Y)
    long = model.predict_proba(pd.concat([NEW] * 4))
    assert long[: len(NEW)] == pytest.approx(model.predict_proba(NEW), rel=0, abs=1e-15)


def test_boosted_trees_agree_with_lightgbms_python_package():
    model = eh.UnmitigatedClassifier(sensitive=SENSITIVE).fit(X, Y)
    trees = model.predictor_.root
    rows = model.encode(NEW)
    oracle = lightgbm.Booster(model_str=trees.text)
    assert (trees.score(rows) == oracle.predict(rows.features, num_threads=1)).all()
    expected = oracle.predict(rows.features, pred_contrib=True, num_threads=1)
    np.testing.assert_allclose(trees.contributions(rows, 2), expected, rtol=0, atol=1e-12)
    np.testing.assert_allclose(logit(trees.shifted(0.7).score(rows)) - logit(trees.score(rows)), 0.7)


def test_trees_that_lightgbm_cannot_read_are_refused():
    rows = eh.UnmitigatedClassifier("logistic", sensitive=SENSITIVE).fit(X, Y).encode(NEW)
    with pytest.raises(eh.InputError, match="LightGBM cannot use"):
        BoostedTrees("no trees").score(rows)
