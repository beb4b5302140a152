import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evenhand as eh
from evenhand.cli import evenhand


def run(*words, typed=None):
    return CliRunner().invoke(evenhand, list(map(str, words)), typed, catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    data, folder = eh.datasets.load("german"), tmp_path_factory.mktemp("german")
    model = eh.UnmitigatedClassifier(sensitive=data.sensitive, use_sensitive=True).fit(data.X, data.y)
    eh.save(model, folder / "model.evenhand")
    data.frame.to_csv(folder / "people.csv", index=False)
    return data, model, folder


def printed(*words):
    return json.loads(run(*words, "--json"))


@pytest.fixture(params=["file", "bundled"])
def source(request, german):
    """The same people as a command's words and as a function's argument."""
    data, _, folder = german
    if request.param == "bundled":
        return ["--dataset", "german"], data
    return [folder / "people.csv"], folder / "people.csv"


def test_examine_prints_what_python_returns_and_its_command_repeats_it(german, source):
    data, _, folder = german
    words, table = source
    path = folder / "model.evenhand"
    options = ["--sensitive", "sex", "--label", data.label, "--model", path, "--graph", "sex -> job"]
    result = eh.examine(
        table, "sex", label=data.label, model=path, graph="sex -> job", drop="purpose", seed=3
    )
    expected = result.to_dict()
    assert printed("examine", *words, *options, "--drop", "purpose", "--seed", 3, "--jobs", 1) == expected
    assert printed(*shlex.split(result.provenance.command)[1:]) == expected
    assert all(expected[part] for part in ("subgroups", "proxies", "individuals", "flip_test", "causes"))


def test_a_model_in_memory_gives_the_same_figures_and_no_command(german):
    data, model, folder = german
    saved = eh.examine(data, model=folder / "model.evenhand", only="flip_test")
    held = eh.examine(data.frame, data.sensitive, label=data.label, model=model, only="flip_test")
    assert saved.flip_test == held.flip_test == eh.flip_test(folder / "model.evenhand", data).attributes
    assert held.flip_test["sex"].changed > 0
    assert held.provenance.command is None
    turned = eh.examine(data, model=folder / "model.evenhand", favorable=0, only="data")
    assert turned.provenance.command is None


def test_explain_prints_what_python_returns(german, source):
    words, table = source
    path = german[2] / "model.evenhand"
    expected = eh.explain(path, table, row=2, changes={"duration_months": 6, "job": None}).to_dict()
    assert (
        printed("explain", path, *words, "--row", 2, "--set", "duration_months=6", "--set", "job=")
        == expected
    )
    assert expected["what_if"] and expected["similar"]


def test_guide_prints_what_python_returns(german, source):
    words, table = source
    label = german[0].label
    expected = eh.guide(table, labels="doubtful", explained=True, sensitive="sex", label=label).to_dict()
    answers = ["--labels", "doubtful", "--explained", "yes"]
    assert printed("guide", *words, *answers, "--sensitive", "sex", "--label", label) == expected
    assert expected["base_rates"]["lowest"] == {"group": {"sex": "female"}, "rate": 201 / 310}


@pytest.fixture
def coded(tmp_path):
    """A Polish file whose districts are codes. One is mistyped, so the column cannot be read as numbers."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"płeć": rng.choice(["K", "M"], 2_000), "district": rng.integers(11, 17, 2_000).astype(str)}
    )
    frame.loc[0, "district"] = "1x"
    frame["hired"] = rng.random(2_000) < np.where((frame["płeć"] == "K") & (frame.district == "13"), 0.1, 0.8)
    frame.to_csv(tmp_path / "coded.csv", index=False, encoding="iso8859-2")
    return frame, tmp_path / "coded.csv"


def test_examine_reads_text_columns_as_categories_in_python_too(coded):
    frame, path = coded
    frame[1:].to_csv(path, index=False, encoding="iso8859-2")
    found = eh.examine(path, "płeć", "hired=1", read=eh.ReadOptions(text=["district"]), encoding="iso8859-2")
    assert found.subgroups.rule[0] == "płeć = K and district = 13"
    options = ["--text", "district", "--encoding", "iso8859-2"]
    assert (
        printed("examine", path, "--sensitive", "płeć", "--decision", "hired=1", *options) == found.to_dict()
    )


def test_explain_types_a_file_by_the_model_in_python_too(coded):
    frame, path = coded
    model = eh.UnmitigatedClassifier("logistic", sensitive="płeć", use_sensitive=True)
    model.fit(frame[["płeć", "district"]].astype("category"), frame.hired)
    found = eh.explain(model, path, encoding="iso8859-2")
    assert [row.score for row in found.rows] == pytest.approx(model.predict_proba(frame)[:, 1])


@pytest.mark.parametrize(("encoding", "column"), [("iso8859-2", "płeć"), ("cp1252", "p³eæ")])
def test_guide_reads_a_file_in_the_encoding_given(coded, encoding, column):
    advice = eh.guide(coded[1], labels="trusted", sensitive=column, label="hired=1", encoding=encoding)
    assert advice.base_rates.lowest.group == {column: "K"}


@pytest.mark.parametrize("verb", ["examine", "explain", "guide", "flip_test"])
def test_no_report_replaces_the_file_that_it_is_about(german, tmp_path, verb):
    data, model, _ = german
    path = tmp_path / "people.xlsx"
    data.frame[:40].to_excel(path, index=False)
    before = path.read_bytes()
    result = {
        "examine": lambda: eh.examine(path, "sex", only="data"),
        "explain": lambda: eh.explain(model, path, row=1),
        "guide": lambda: eh.guide(path, labels="none"),
        "flip_test": lambda: eh.flip_test(model, path, "sex"),
    }[verb]()
    with pytest.raises(eh.InputError, match="input"):
        result.save(path)
    assert path.read_bytes() == before


def test_an_error_names_the_keyword_in_python_and_the_flag_in_the_shell(german):
    with pytest.raises(eh.InputError, match="give model=") as refused:
        eh.examine(german[0], only="flip_test")
    assert refused.value.in_shell.endswith("give --model.")


def test_explain_edits_one_row(german):
    data, model, folder = german
    words = [
        folder / "model.evenhand",
        folder / "people.csv",
        "--row",
        2,
        "--set",
        "sex=male",
        "--set",
        "job=",
    ]
    found = printed("explain", *words)
    assert found["rows"][0]["score"] == model.predict_proba(data.X)[1, 1]
    assert found["what_if"]["score"] == model.predict_proba(data.X.assign(sex="male", job=None))[1, 1]
    assert model.predict(data.X)[found["similar"]["row"] - 1] != model.predict(data.X)[1]


def test_guide_takes_typed_answers_or_options():
    asked = run("guide", "--json", typed="trusted\nperhaps\nno\npun\nboth\nfixed\n")
    assert asked == run("guide", "--labels", "trusted", "--effect", "punishes", "--worse", "both", "--json")
    with pytest.raises(eh.InputError, match="--labels"):
        run("guide", typed="")


@pytest.mark.parametrize("labels", ["trusted", "doubtful"])
def test_the_guides_commands_are_accepted(labels):
    answers = ["--labels", labels, "--explained", "yes", "--cutoff", "open"]
    for line in json.loads(run("guide", "--dataset", "german", *answers, "--json"))["commands"]:
        _, name, *words = shlex.split(line)
        assert evenhand.get_command(None, name).make_context(name, words).params["dataset"] == "german"
