"""Every method by name. A method's module is loaded only when it is asked for."""

from __future__ import annotations

import importlib
import inspect
from typing import TYPE_CHECKING, Any

from evenhand.errors import require_choice

if TYPE_CHECKING:
    from evenhand.methods.base import FairClassifier

#: Each name's module under ``evenhand.methods``, and its class.
METHODS = {
    "none": ("unmitigated", "UnmitigatedClassifier"),
    "coscfair": ("coscfair.classifier", "COSCFairClassifier"),
    "parity": ("parity.classifier", "ParityClassifier"),
}


def method_class(name: str) -> type[FairClassifier]:
    require_choice("method", name, METHODS)
    module, attribute = METHODS[name]
    return getattr(importlib.import_module(f"evenhand.methods.{module}"), attribute)


def make_method(name: str, **settings: Any) -> FairClassifier:
    """A method with those of the shared settings (``estimator``, ``target``, …) that it has."""
    method = method_class(name)
    known = inspect.signature(method).parameters
    return method(**{setting: value for setting, value in settings.items() if setting in known})
