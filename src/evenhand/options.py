"""An option's two spellings: a keyword in Python, and a flag in the shell.

A message is written once, with ``option`` marking both spellings. ``InputError`` keeps the two apart.
"""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

#: The flags that are not simply the keyword with hyphens.
_FLAGS = {
    "estimator": "learner",
    "random_state": "seed",
    "n_jobs": "jobs",
    "proxies": "proxy",
    "changes": "set",
    "day_first": "dates",
}
_IN_READ_OPTIONS = ("sheet", "columns", "decimal", "text", "day_first")
_JOINED_BY_COMMAS = ("columns", "methods")
_MARKED = re.compile("\ue000(.*?)\ue001(.*?)\ue002", re.DOTALL)  # private-use characters, which repr escapes


def flag(name: str) -> str:
    return "--" + _FLAGS.get(name, name).replace("_", "-")


def words(name: str, value: Any) -> list[str]:
    """A keyword argument as the words of a command."""
    if name == "day_first":
        value = "day-first" if value else "month-first"
    if isinstance(value, bool):
        return [flag(name)] if value else []
    if isinstance(value, Mapping):
        value = [f"{column}={'' if item is None else item}" for column, item in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    texts = [os.fspath(item) if isinstance(item, os.PathLike) else str(item) for item in values]
    if name in _JOINED_BY_COMMAS:
        texts = [",".join(texts)]
    return [word for text in texts for word in (flag(name), text)]


def option(name: str, example: Any = None) -> str:
    """The option ``name`` for the message of an ``InputError``, with a value if there is an ``example``."""
    keyword = f"{name}=" if example is None else f"{name}={example!r}"
    if name in _IN_READ_OPTIONS:
        keyword = f"ReadOptions({keyword}{'…' if example is None else ''})"
    typed = flag(name) if example is None else shlex.join(words(name, example))
    return f"\ue000{keyword}\ue001{typed}\ue002"


def in_python(message: str) -> str:
    return _MARKED.sub(r"\1", message)


def in_shell(message: str) -> str:
    return _MARKED.sub(r"\2", message)
