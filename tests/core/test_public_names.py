"""Everything public is seen by type checkers, documented as numpydoc asks, and quick to import."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from numpydoc.validate import get_doc_object, validate

import evenhand as eh
from evenhand.methods.registry import METHODS, method_class
from evenhand.results import Result

#: The summary may share the line of the quotes. An extended summary, "See Also" and examples are optional.
OPTIONAL = {"GL01", "ES01", "SA01", "EX01"}


def public():
    """Each public function and class, and the members of those classes that evenhand defines."""
    found = {name: getattr(eh, name) for name in eh.__all__ if callable(getattr(eh, name))}
    found |= {"datasets.load": eh.datasets.load, "datasets.Dataset": eh.datasets.Dataset}
    for owner in [each for each in found.values() if inspect.isclass(each)]:
        for base in (base for base in owner.__mro__ if base.__module__.startswith("evenhand")):
            for name, member in vars(base).items():
                function = getattr(member, "__func__", member)
                ours = inspect.isfunction(function) and function.__module__.startswith("evenhand")
                if not name.startswith("_") and (ours or isinstance(member, property)):
                    found[f"{base.__name__}.{name}"] = function
    return found


PUBLIC = public()


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_is_valid_numpydoc(name):
    thing = PUBLIC[name]
    waived = set(OPTIONAL)
    if isinstance(thing, property):  # it is read like an attribute, so one line says what it holds
        assert thing.__doc__
        return
    if inspect.isclass(thing) and (issubclass(thing, Result) or thing is eh.Counts):
        waived.add("PR01")  # callers never construct these
    errors = validate(get_doc_object(thing))["errors"]
    assert [error for error in errors if error[0] not in waived] == []


@pytest.mark.parametrize("name", [name for name in eh.__all__ if inspect.isfunction(getattr(eh, name))])
def test_each_function_has_an_example(name):
    assert ">>>" in getattr(eh, name).__doc__


def test_every_method_is_public():
    assert all(getattr(eh, method_class(name).__name__) is method_class(name) for name in METHODS)


SCRIPT = """\
import evenhand as eh

result = eh.audit("hires.csv", "sex", "hired=Yes")
ratio: float | None = result.tables[0].groups[0].impact_ratio
model = eh.ParityClassifier("logistic", sensitive=["sex"], target=0.9)
print(result.verdict.upper(), eh.fit("loans.csv", "repaid=Yes", "sex").holdout.model.accuracy + 1)
eh.audit("hires.csv", "sex", "hired=Yes").verdcit
eh.audit("hires.csv", "sex", "hired=Yes", tagret=0.9)
eh.adit
eh.ParityClassifier(tagret=0.9)
eh.examine("hires.csv", "sex").fidning
result.verdict = "passes"
"""


def test_mypy_finds_each_slip_in_a_users_script_and_nothing_else(tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.setenv("MYPYPATH", str(Path(eh.__file__).parents[1]))
    words = [
        sys.executable,
        "-m",
        "mypy",
        "--follow-imports=silent",
        "--no-site-packages",
        "--ignore-missing-imports",
    ]
    report = subprocess.run([*words, "script.py"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert [int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line] == [
        7,
        8,
        9,
        10,
        11,
        12,
    ]


def test_importing_loads_no_large_library():
    script = "import sys, evenhand; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "evenhand" in loaded.split() and not {"numpy", "pandas", "duckdb", "sklearn"} & set(loaded.split())
