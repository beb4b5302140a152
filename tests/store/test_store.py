import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from samples import SENSITIVE, applicants, own_pipeline
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import evenhand as eh
from evenhand.methods.registry import METHODS

FIXTURES = Path(__file__).parent / "format-1"
X, Y = applicants(300)
pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.evenhand")), ids=lambda path: path.stem)
def test_a_released_file_opens_whole(path):
    """The recorded scores are those that the model gave before it was saved."""
    model, recorded = eh.load(path), pd.read_csv(FIXTURES / "scores.csv")[path.stem]
    assert model.predict_proba(FIXTURES / "rows.csv")[:, 1].tolist() == pytest.approx(
        recorded.tolist(), abs=1e-9
    )
    assert json.dumps(model.details(), allow_nan=False) and model.get_params()["sensitive"] == SENSITIVE


def test_every_method_has_a_released_file():
    assert {eh.load(path).about.name for path in FIXTURES.glob("*.evenhand")} == METHODS.keys()


@pytest.mark.parametrize(
    "estimator",
    [
        own_pipeline(),
        RandomForestClassifier(5),
        GradientBoostingClassifier(n_estimators=5),
        HistGradientBoostingClassifier(max_iter=5),
        FrozenEstimator(own_pipeline().fit(X, Y)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_callers_estimator_is_saved(estimator, tmp_path):
    model = eh.ParityClassifier(estimator, sensitive=SENSITIVE).fit(X, Y)
    eh.save(model, tmp_path / "m")
    assert (eh.load(tmp_path / "m").predict_proba(X) == model.predict_proba(X)).all()


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    model = eh.UnmitigatedClassifier(
        make_pipeline(FunctionTransformer(lambda x: x), own_pipeline()), sensitive=SENSITIVE
    )
    (tmp_path / "m").write_text("the earlier model")
    with pytest.raises(eh.InputError, match="lambda"):
        eh.save(model.fit(X, Y), tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the earlier model"]


def test_damage_anywhere_is_an_error_or_harmless(tmp_path):
    source, rows = FIXTURES / "none-boosting.evenhand", pd.read_csv(FIXTURES / "rows.csv")
    whole, expected, refused = source.read_bytes(), eh.load(source).predict_proba(rows), 0
    for place in range(0, len(whole), len(whole) // 40):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]):
            (tmp_path / "m").write_bytes(content)
            try:
                assert (eh.load(tmp_path / "m").predict_proba(rows) == expected).all()
            except eh.InputError as error:
                refused += "damaged" in str(error)
    assert refused > 70


def test_a_newer_format_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 99}))
    with pytest.raises(eh.InputError, match="newer evenhand"):
        eh.load(tmp_path / "m")
