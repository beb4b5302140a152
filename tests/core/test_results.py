"""Results cannot be changed, and have one form as JSON."""

import dataclasses
import json
import pickle
from dataclasses import field

import numpy as np
import pytest
from samples import SENSITIVE, decisions

import evenhand as eh
from evenhand.results import HIDDEN, INLINE, OPTIONAL, Record


class Example(Record):
    figure: float
    renamed: list = field(metadata={"key": "from"})
    absent: int = field(default=None, metadata=OPTIONAL)
    measures: dict = field(metadata=INLINE)
    model: object = field(metadata=HIDDEN)


def test_the_serialiser_follows_the_fields():
    example = Example(figure=np.nan, renamed=np.array([1, 2]), measures={"x": np.float32(0.5)}, model=print)
    assert json.dumps(example.to_dict(), allow_nan=False) == '{"figure": null, "from": [1, 2], "x": 0.5}'
    assert (example.renamed, example["from"], example["x"]) == ((1, 2), (1, 2), 0.5)


@pytest.fixture(scope="module")
def result():
    return eh.audit(
        decisions(500), SENSITIVE, "hired=Yes", label="good=1", score="points:high", strata="role"
    )


def containers(value):
    if dataclasses.is_dataclass(value):
        yield from containers(value.entries)
    elif isinstance(value, dict | list | tuple):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def test_no_part_of_a_result_can_be_changed(result):
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.tables[0].groups[0].verdict = "passes"
    parts = list(containers(result))
    assert len(parts) > 1000
    for part in parts:
        with pytest.raises(TypeError):
            part[0] = None


def test_a_dict_is_a_copy_and_a_result_can_be_pickled(result):
    before = result.to_dict()
    result.to_dict()["tables"][0]["groups"].clear()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict() == before


def test_a_report_never_replaces_the_input(tmp_path):
    path = tmp_path / "log.xlsx"
    decisions(100).to_excel(path, index=False)
    before = path.read_bytes()
    with pytest.raises(eh.InputError, match="also an input"):
        eh.audit(path, SENSITIVE, "hired=Yes").save(path)
    assert path.read_bytes() == before
