"""One layout for each type of result."""

import importlib

from evenhand.report.document import Document
from evenhand.results import Result

#: The module and function that lay out each type of result. They are named, not imported, so that
#: printing one result loads nothing that only another needs.
LAYOUTS = {
    "AuditResult": ("audit", "layout"),
    "FitResult": ("fit", "layout"),
    "CompareResult": ("compare", "layout"),
    "Examination": ("examine", "layout"),
    "Explanation": ("explain", "layout"),
    "Guidance": ("guide", "layout"),
    "PredictResult": ("predict", "layout"),
    "FlipTest": ("causes", "flip_test"),
    "CausalPaths": ("causes", "causal_paths"),
    "CounterfactualFairness": ("causes", "counterfactual_fairness"),
}


def lay_out(result: Result) -> Document:
    """The result's document, less its empty sections. A subclass is laid out as its parent is."""
    known = [cls.__name__ for cls in type(result).__mro__ if cls.__name__ in LAYOUTS]
    if not known:
        raise TypeError(f"There is no layout for the result {type(result).__name__}.")
    module, function = LAYOUTS[known[0]]
    layout = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    document = layout(result)
    document.sections = [section for section in document.sections if section.blocks]
    return document
