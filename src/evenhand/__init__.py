"""Audit yes/no decisions for bias across intersecting groups, and train models that remove it.

Names are loaded on first use, so that an audit never waits for scikit-learn.
"""

from __future__ import annotations

import importlib
from typing import Any

from evenhand._version import __version__
from evenhand.errors import EvenhandWarning, InputError
from evenhand.methods.registry import METHODS

_HOMES = {
    "audit": "auditing",
    "AuditResult": "auditing",
    "ReadOptions": "tables",
    "fit": "comparison.fitting",
    "compare": "comparison.comparing",
    "scorer": "methods.scorers",
    "predict": "scoring",
    "save": "store",
    "load": "store",
    "examine": "diagnostics.examination",
    "consistency": "diagnostics.consistency",
    "flip_test": "diagnostics.flips",
    "counterfactual_fairness": "diagnostics.flips",
    "counterfactuals": "diagnostics.structural",
    "causal_paths": "diagnostics.graph",
    "guide": "diagnostics.guidance",
    "explain": "explaining",
    "main_reasons": "explaining",
    **{name: f"methods.{module}" for module, name in METHODS.values()},
}
__all__ = ["EvenhandWarning", "InputError", "__version__", "datasets", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return importlib.import_module("evenhand.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'evenhand' has no attribute {name!r}")
    return getattr(importlib.import_module(f"evenhand.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
