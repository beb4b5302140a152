"""What a caller asked for. Each verb has a frozen request, which also gives the command that repeats it."""

import dataclasses
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any, ClassVar, Self

from evenhand.datasets import Dataset
from evenhand.options import words
from evenhand.parallel import require_jobs
from evenhand.tables import ReadOptions, Table, is_path

Names = str | Sequence[str]
UNSAID = {"unsaid": True}  #: metadata of a field that is no option of the command, or changes no result


def names_in(given: Names | None) -> list[str]:
    """One name, several or none, as a list."""
    return [given] if isinstance(given, str) else list(given or [])


def paths_among(*given: Any) -> list[str]:
    """Those of the arguments that name files. No output may replace one."""
    places = [item.path if isinstance(item, Table) else item for item in given]
    files = [place for place in places if isinstance(place, str | os.PathLike) and place != "-"]
    return [os.path.abspath(os.path.expanduser(place)) for place in files]


def _is_typable(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str | Number | os.PathLike | Mapping)


@dataclass(frozen=True, kw_only=True)
class Request:
    """A verb's arguments as they were given. A field is named as its keyword, and has its default."""

    verb: ClassVar[str]

    source: Any = field(default=None, metadata=UNSAID)  #: a table, a path or a bundled data set
    read: ReadOptions | None = field(default=None, metadata=UNSAID)
    encoding: str | None = field(default=None, metadata=UNSAID)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From the ``locals()`` of a public function, which calls the source ``df`` or ``X``."""
        require_jobs(arguments.get("n_jobs"))
        return cls(**{"source" if name in ("df", "X") else name: value for name, value in arguments.items()})

    @property
    def dataset(self) -> Dataset | None:
        return self.source if isinstance(self.source, Dataset) else None

    @property
    def table(self) -> Any:
        return self.dataset.frame if self.dataset else self.source

    @property
    def reading(self) -> ReadOptions:
        read = self.read or ReadOptions()
        return dataclasses.replace(read, encoding=self.encoding or read.encoding)

    @property
    def inputs(self) -> list[str]:
        return paths_among(self.source, getattr(self, "model", None))

    def options(self) -> dict[str, Any]:
        """The arguments that the command must state."""
        return _changed(self)

    def source_words(self) -> list[str]:
        """How a command names the input. FILE stands for a table in memory."""
        if self.dataset and self.dataset.name:
            return words("dataset", self.dataset.name)
        if isinstance(self.source, Table):
            return [self.source.name]
        return [os.fspath(self.source)] if is_path(self.source) else ["FILE"]

    def command(self) -> str | None:
        """The command that repeats the request, or None if an argument cannot be typed, as an estimator."""
        options = self.options() | _changed(self.reading)
        if not all(map(_is_typable, options.values())):
            return None
        names = sorted(options, key=lambda name: not name.startswith("method"))  # what to run comes first
        said = [word for name in names for word in words(name, options[name])]
        source = self.source_words()
        said = said + source if source[0] == "--dataset" else source + said
        return shlex.join(["evenhand", self.verb, *said])


def _changed(arguments: Any) -> dict[str, Any]:
    """The fields of a dataclass that are given, and differ from their defaults."""
    found = {}
    for each in dataclasses.fields(arguments):
        value = getattr(arguments, each.name)
        is_empty = value is None or (isinstance(value, list | tuple | Mapping) and not value)
        is_default = isinstance(value, str | Number) and value == each.default
        if not (is_empty or is_default or "unsaid" in each.metadata):
            found[each.name] = value
    return found


@dataclass(frozen=True, kw_only=True)
class PeopleRequest(Request):
    """The arguments of every verb that reads people. Each verb's function takes those that it has a use for."""

    #: The rule that a bundled data set's label stands in for.
    outcome: ClassVar[str] = "label"
    #: Whether a model is trained, which leaves out the rows with no label and the columns unfit to learn from.
    trains: ClassVar[bool] = False

    sensitive: Any = None
    decision: str | None = None
    label: str | None = None
    y: Any = None  #: the labels themselves, in place of a rule
    score: str | None = None
    weight: str | None = None
    count: str | None = None
    strata: Names | None = None
    drop: Names = ()
    keep: Names = ()
    favorable: Any = field(default=None, metadata=UNSAID)

    @property
    def table(self) -> Any:
        """An array is a table too, unless a rule has to name its columns."""
        if self.dataset and self.y is not None:
            return self.dataset.X
        if self.dataset or is_path(self.source) or self.decision or self.label:
            return super().table
        from evenhand.preparing.inputs import to_frame

        return to_frame(self.source)

    def rule(self, name: str) -> Any:
        """One of the rules, or the bundled data set's own if none was given."""
        given = getattr(self, name)
        if given is not None or not self.dataset:
            return given
        label = self.dataset.label if self.y is None else None
        return {"sensitive": self.dataset.sensitive, self.outcome: label}.get(name)
