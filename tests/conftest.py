import json
from typing import NamedTuple

import pytest
from hypothesis import settings

from evenhand.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, cause):
        return self.status == 2 and self.err.count("\n") == 1 and cause in self.err and not self.out


@pytest.fixture
def evenhand(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main([str(word) for word in words])
        return Run(stopped.value.code, *capsys.readouterr())

    return run
