"""Results and their parts: frozen, typed, and turned into JSON by one serialiser.

A field's name is its key in the JSON, unless its metadata says otherwise.
"""

from __future__ import annotations

import dataclasses
import importlib
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, dataclass_transform

from evenhand._version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Metadata of a field. ``{"key": name}`` gives it another name in the JSON.
INLINE = {"inline": True}  #: its own entries stand beside the other fields
OPTIONAL = {"optional": True}  #: left out when it is None
HIDDEN = {"hidden": True}  #: not data: it is neither frozen nor serialised

Interval = tuple[float | None, float | None]  #: an end of None is unbounded
Group = Mapping[str, Any]  #: a group of people, as sensitive columns and their values


class FrozenDict(dict[str, Any]):
    """A dict that cannot be changed. Unlike a ``MappingProxyType``, it can be pickled."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A result cannot be changed; to_dict() gives a copy that can.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


_SCALARS = {str, int, bool, type(None)}


def _converted(value: Any, mapping: Any, sequence: Any) -> Any:
    """Nested data in the given containers, with Python's own scalars and None for an undefined number."""
    if type(value) in _SCALARS or type(value) is mapping is FrozenDict:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return sequence([_converted(item, mapping, sequence) for item in value])
    if mapping is FrozenDict and isinstance(value, Frozen):
        return value
    if isinstance(value, dict | Frozen):
        entries = value.entries if isinstance(value, Frozen) else value
        return mapping({name: _converted(item, mapping, sequence) for name, item in entries.items()})
    return _converted(value.tolist(), mapping, sequence) if hasattr(value, "tolist") else value


def jsonable(value: Any) -> Any:
    """The one serialiser: results, records and arrays as the dicts and lists of JSON."""
    return _converted(value, dict, list)


def frozen(value: Any) -> Any:
    return _converted(value, FrozenDict, tuple)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class Frozen:
    """Every subclass is a frozen dataclass with keyword fields, and what they hold is frozen too."""

    _fields: ClassVar[dict[str, Mapping[str, Any]]] = {}  #: the metadata of each field that is data

    def __init_subclass__(cls) -> None:
        fields = dataclasses.fields(dataclass(cls, frozen=True, kw_only=True, repr=False, eq=False))  # type: ignore[arg-type]
        cls._fields = {each.name: each.metadata for each in fields if "hidden" not in each.metadata}

    def __post_init__(self) -> None:
        held = vars(self)
        for name in self._fields:
            held[name] = frozen(held[name])

    @cached_property
    def entries(self) -> Mapping[str, Any]:
        """The fields under their keys in the JSON."""
        found: dict[str, Any] = {}
        for name, metadata in self._fields.items():
            value = getattr(self, name)
            if "inline" in metadata:
                found.update(value or {})
            elif value is not None or "optional" not in metadata:
                found[metadata.get("key", name)] = value
        return FrozenDict(found)

    def to_dict(self) -> dict[str, Any]:
        """Give the figures as plain data, as ``--json`` prints them.

        Returns
        -------
        dict
            A copy. An undefined value is None.
        """
        return jsonable(self)


class Record(Frozen, Mapping[str, Any]):
    """A part of a result. It can also be read by its keys in the JSON, as a report's tables do."""

    def __getitem__(self, key: str) -> Any:
        return self.entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.to_dict()})"


class Measured(Record):
    """A record with an open set of figures, so that a new measure needs no new field."""

    measures: Mapping[str, Any] = field(metadata=INLINE)  #: by their keys in docs/measures.md

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of figures. Those that are not fields go into ``measures``."""
        row = frozen(row)
        measures = dict(row)
        own = {name: measures.pop(name) for name in cls._fields if name != "measures"}
        record = cls.__new__(cls)  # the row is frozen already, and an audit may have a hundred thousand
        vars(record).update(own, measures=FrozenDict(measures), entries=row)
        return record


class Provenance(Record):
    """What made a result, and the command that repeats it."""

    version: str = __version__
    fingerprint: str | None = field(default=None, metadata=OPTIONAL)
    rows_read: int | None = field(default=None, metadata=OPTIONAL)
    rules: Mapping[str, Any] | None = field(default=None, metadata=OPTIONAL)
    features: Sequence[str] | None = field(default=None, metadata=OPTIONAL)
    model: str | None = field(default=None, metadata=OPTIONAL)
    seed: int | None = field(default=None, metadata=OPTIONAL)
    command: str | None = field(default=None, metadata=OPTIONAL)


class Favourable(Record):
    """What was taken as the favourable decision and label, in words."""

    decision: str | None = None
    label: str | None = None


def reporter() -> ModuleType:
    """The report package, loaded on first use.

    This is the only place where a lower layer reaches a higher one. It lets a result offer
    ``to_html()`` while knowing nothing of pages or plots.
    """
    return importlib.import_module("evenhand.report")


class Result(Frozen):
    """A finished piece of work. The report package has a layout for each type of result."""

    schema: int = 1
    finding: str
    notes: Sequence[str] = ()
    inputs: Sequence[str] = field(default=(), metadata=HIDDEN)  #: the files that no report may replace

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Lay the result out as a self-contained page.

        Parameters
        ----------
        path : str or path, optional
            Also write the page here.

        Returns
        -------
        str
            The page.
        """
        return reporter().to_html(self, path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report, whole or not at all, and never over a file that the result was made from.

        Parameters
        ----------
        path : str or path
            Its ending picks the format: .html, .xlsx or .md.
        """
        reporter().save(self, path)

    def plot(self, name: str | None = None) -> Figure:
        """Draw one of the report's plots.

        Parameters
        ----------
        name : str, optional
            Which one; by default the main one.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not know of.
        """
        return reporter().plot(self, name)

    def __repr__(self) -> str:
        return reporter().to_text(self)

    def _repr_html_(self) -> str:
        return reporter().to_notebook(self)
