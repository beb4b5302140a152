import json
import shlex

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


def test_examine_prints_what_python_returns(german):
    data, model, folder = german
    words = ["--sensitive", "sex", "--label", data.label, "--model", folder / "model.evenhand"]
    printed = json.loads(run("examine", folder / "people.csv", *words, "--graph", "sex -> job", "--json"))
    expected = eh.examine(data.frame, ["sex"], label=data.label, model=model, graph="sex -> job").to_dict()
    assert printed["provenance"].pop("command").startswith("evenhand examine")
    assert printed == expected
    assert all(expected[part] for part in ("subgroups", "proxies", "individuals", "flip_test", "causes"))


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
    printed = json.loads(run("explain", *words, "--json"))
    assert printed["rows"][0]["score"] == model.predict_proba(data.X)[1, 1]
    assert printed["what_if"]["score"] == model.predict_proba(data.X.assign(sex="male", job=None))[1, 1]
    assert model.predict(data.X)[printed["similar"]["row"] - 1] != model.predict(data.X)[1]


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
