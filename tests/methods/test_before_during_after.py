"""What the published methods must all do: work towards their aim, and cope with awkward subgroups."""

import json

import numpy as np
import pytest
from methods.populations import biased, worst_ratio

import evenhand as eh
from evenhand.methods.registry import METHODS, make_method, method_class

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning", "error::RuntimeWarning")

NAMES = [name for name, (module, _) in METHODS.items() if module.startswith(("before", "during", "after"))]
FOR_PARITY = [
    name for name in NAMES if "parity" in method_class(name).about.aim and name != "class-balancing"
]


@pytest.mark.parametrize("name", FOR_PARITY)
def test_the_ratio_improves_on_new_rows(name):
    (X, y), (new, labels) = biased(2000), biased(6000, seed=1)
    plain, model = (make_method(n, estimator="logistic", sensitive="group").fit(X, y) for n in ("none", name))
    assert worst_ratio(new.group, model.predict(new)) > worst_ratio(new.group, plain.predict(new)) + 0.05
    assert model.score(new, labels) > 0.72


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", ["one", "blank", "many", "awkward"])
def test_awkward_subgroups(name, shape):
    X, y = biased(400)
    awkward = (
        X.group.where(X.index > 30).mask(X.index == 0, "alone").mask((X.index > 300) & (y == 1), "lucky")
    )
    X["group"] = {"one": "a", "blank": None, "many": (X.index % 200).astype(str), "awkward": awkward}[shape]
    X = X.assign(proxy=X.proxy.where(X.index % 7 > 0), constant=1.0, empty=np.nan)
    model = make_method(name, estimator="logistic", sensitive="group").fit(X, y)
    scores = model.predict_proba(X)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert model.score(X, y) > 0.6
    assert json.loads(json.dumps(model.details(), allow_nan=False)) == model.details()


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("repair", "level", 1.5),
        ("optimized", "features", 2.5),
        ("lfr", "prototypes", 1),
        ("class-balancing", "drop", 1),
        ("prejudice-remover", "eta", -1),
        ("adversarial", "constraint", "odds"),
        ("meta-fair", "rate", "base_rate"),
        ("covariance", "allowance", float("nan")),
        ("reduction", "max_fits", 0),
        ("reject-option", "target", 80),
        ("calibrated-odds", "cost", "both"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, setting, value):
    with pytest.raises(eh.InputError, match=setting):
        make_method(name, sensitive="group", **{setting: value}).fit(*biased(100))
