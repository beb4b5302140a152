import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from samples import SENSITIVE, applicants, leaves, own_pipeline
from sklearn.cluster import KMeans
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from store.variants import VARIANTS, as_given, observe

import evenhand as eh
from evenhand.methods.registry import METHODS, settings_of
from evenhand.store import FORMAT
from evenhand.store.specification import PARTS, method_keys

FOLDERS = [Path(__file__).parent / f"format-{number}" for number in range(1, FORMAT + 1)]
FIXTURES = FOLDERS[0]
ROWS = pd.read_csv(FIXTURES / "rows.csv")
X, Y = applicants(300)
pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
every_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def recorded(folder, name):
    """What the release that saved a file saw of its model."""
    return json.loads((folder / f"{name}.json").read_text())


def opened(path):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(entries.pop("manifest.json")), entries


def rewritten(path, manifest, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**entries, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)
    return path


@every_format
@pytest.mark.parametrize("name", VARIANTS)
def test_a_released_file_opens_whole_and_can_be_saved_again(folder, name, tmp_path):
    path = folder / f"{name}.evenhand"
    expected = recorded(folder, name)
    eh.save(eh.load(path), tmp_path / "again")
    for model in (eh.load(path), eh.load(tmp_path / "again")):
        assert leaves(observe(name, model, ROWS)) == pytest.approx(leaves(expected), abs=1e-12)
    scores = eh.load_predictor(path).predict_proba(as_given(name, ROWS, 0)[0])[:, 1]
    assert scores == pytest.approx(expected["scores"], abs=1e-12)


def test_the_first_files_give_the_scores_that_their_models_gave_before_they_were_saved():
    for name, scores in pd.read_csv(FIXTURES / "scores.csv").items():
        found = eh.load(FIXTURES / f"{name}.evenhand").predict_proba(FIXTURES / "rows.csv")[:, 1]
        assert found == pytest.approx(scores.to_numpy(), abs=1e-12)


def test_the_specification_names_every_field_and_setting():
    for cls, keys in PARTS.values():
        assert keys.split() == [field.name for field in dataclasses.fields(cls)]
    for name in METHODS:
        assert set(method_keys(name)["settings"].split()) == settings_of(name) - {"n_jobs"}


def test_only_what_the_specification_lists_is_saved(tmp_path):
    model = eh.UnmitigatedClassifier("logistic", sensitive=SENSITIVE, n_jobs=7).fit(X, Y)
    model.scratch_ = X
    eh.save(model, tmp_path / "m")
    loaded = eh.load(tmp_path / "m")
    assert loaded.n_jobs == -1 and not hasattr(loaded, "scratch_")


def objects(entry, place=()):
    """Every JSON object in a manifest, with its kind."""
    if isinstance(entry, dict):
        yield (place, entry.get("type"), *entry), entry
        for key, item in entry.items():
            yield from objects(item, (*place, key))
    elif isinstance(entry, list):
        for item in entry:
            yield from objects(item, place)


def changes_to(entry):
    yield {**entry, "surplus": 1}
    yield {**entry, "surplus_": 1}
    for key in entry:
        yield {name: item for name, item in entry.items() if name != key}
        yield {f"x{name}" if name == key else name: item for name, item in entry.items()}


@every_format
def test_any_missing_renamed_or_extra_key_is_refused_in_one_line(folder, tmp_path):
    """An object with the same keys in the same place as an earlier one is not tried again."""
    tried = set()
    for name in VARIANTS:
        manifest, entries = opened(folder / f"{name}.evenhand")
        for kind, entry in list(objects(manifest)):
            kind = (*kind, name) if len(kind[0]) < 3 and kind[1] is None else kind
            if kind in tried:
                continue
            tried.add(kind)
            whole = dict(entry)
            for changed in changes_to(whole):
                entry.clear()
                entry.update(changed)
                for load in (eh.load, eh.load_predictor):
                    with pytest.raises(eh.InputError, match=r"\A.*damaged.*\Z"):
                        load(rewritten(tmp_path / "m", manifest, entries))
            entry.clear()
            entry.update(whole)
    assert len(tried) > 150


@every_format
def test_the_refusal_names_the_key(folder, tmp_path):
    manifest, entries = opened(folder / "none.evenhand")
    manifest = json.loads(json.dumps(manifest).replace('"intercept"', '"bias"'))
    with pytest.raises(eh.InputError, match="it lacks 'intercept'"):
        eh.load(rewritten(tmp_path / "m", manifest, entries))


def with_own_part(name, place, part, state, path):
    """A format-1 file with a caller's estimator in it. Made here, as it needs this scikit-learn."""
    manifest, entries = opened(FIXTURES / f"{name}.evenhand")
    key, estimator = next(iter(state.items()))
    entries["data/own.skops"] = skops.io.dumps(estimator)
    holder = manifest["model"]["state"]
    for step in place[:-1]:
        holder = holder[step]["state"]
    stored = {**state, key: {"type": "skops", "file": "data/own.skops"}}
    holder[place[-1]] = {"type": "part", "name": part, "state": stored}
    return eh.load(rewritten(path, manifest, entries))


def test_format_1_with_a_bare_estimator(tmp_path):
    linear = eh.load_predictor(FIXTURES / "none.evenhand").root
    bare = LogisticRegression().fit(np.eye(2, len(linear.coefficients)), [0, 1])
    bare.coef_[0] = linear.coefficients
    bare.intercept_[0] = linear.intercept
    state = {"estimator": bare, "takes_frame": False}
    model = with_own_part("none", ["model_"], "own-estimator", state, tmp_path / "m")
    assert model.predict_proba(ROWS)[:, 1] == pytest.approx(recorded(FIXTURES, "none")["scores"])


@pytest.mark.parametrize(
    ("part", "state"),
    [("own-estimator", {"takes_frame": True}), ("fitted-estimator", {"columns": list(X), "positive": 1})],
)
def test_format_1_with_a_pipeline_trained_or_frozen(part, state, tmp_path):
    pipeline = own_pipeline().fit(X, Y)
    model = with_own_part("none", ["model_"], part, {"estimator": pipeline, **state}, tmp_path / "m")
    assert model.predict_proba(ROWS) == pytest.approx(pipeline.predict_proba(ROWS))


def test_format_1_with_a_callers_clusterer(tmp_path):
    """k-means with the same centres gives each row wholly to its nearest cluster."""
    centres = eh.load(FIXTURES / "coscfair-nearest.evenhand").clustering_.clusters.centres
    state = {"clusterer": KMeans(len(centres), init=centres).fit(centres), "count": len(centres)}
    model = with_own_part(
        "coscfair-nearest", ["clustering_", "clusters"], "own-clusters", state, tmp_path / "m"
    )
    assert model.predict_proba(ROWS)[:, 1] == pytest.approx(recorded(FIXTURES, "coscfair-nearest")["scores"])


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


@every_format
def test_damage_anywhere_is_an_error_or_harmless(folder, tmp_path):
    source, rows = folder / "none-boosting.evenhand", pd.read_csv(FIXTURES / "rows.csv")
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
