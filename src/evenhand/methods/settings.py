"""How a method declares its settings: as dataclass fields, with limits and with shared documentation."""

import inspect
import math
import re
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from evenhand.errors import InputError
from evenhand.options import option

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def classifier(cls: type[T]) -> type[T]:
    """Make a class's fields its constructor's keywords.

    In its docstring, ``{Parameters}`` and ``{Attributes}`` stand for that section of its base classes'.
    """
    inherited = "\n\n".join(inspect.cleandoc(base.__doc__ or "") for base in cls.__mro__[1:])
    text = inspect.cleandoc(cls.__doc__ or "")
    for title, section in re.findall(r"(\w+)\n-+\n(.*?)(?:\n\n|\Z)", inherited, re.DOTALL):
        text = text.replace(f"{{{title}}}", section)
    cls.__doc__ = f"{text}\n"
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@dataclass(frozen=True)
class Range:
    """The values that a numeric setting may take, ends included."""

    low: float
    high: float = math.inf
    whole: bool = False

    def require(self, name: str, value: Any) -> None:
        kinds = int | np.integer if self.whole else int | float | np.number
        if isinstance(value, kinds) and self.low <= value <= self.high and math.isfinite(value):
            return
        kind = "whole number" if self.whole else "number"
        span = f"of {self.low:g} or more" if self.high == math.inf else f"from {self.low:g} to {self.high:g}"
        raise InputError(f"{option(name)} must be a {kind} {span}; got {value!r}.")


#: For some of a method's settings, the range or the choices that it must lie in.
Limits = dict[str, Range | tuple[str, ...]]
