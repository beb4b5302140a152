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
    "reweighing": ("before.reweighing", "ReweighingClassifier"),
    "repair": ("before.repair", "RepairClassifier"),
    "optimized": ("before.optimized", "OptimizedPreprocessingClassifier"),
    "lfr": ("before.lfr", "LFRClassifier"),
    "massaging": ("before.massaging", "MassagingClassifier"),
    "preferential": ("before.preferential", "PreferentialSamplingClassifier"),
    "class-balancing": ("before.class_balancing", "ClassBalancingClassifier"),
    "prejudice-remover": ("during.prejudice_remover", "PrejudiceRemoverClassifier"),
    "adversarial": ("during.adversarial", "AdversarialClassifier"),
    "meta-fair": ("during.meta_fair", "MetaFairClassifier"),
    "covariance": ("during.covariance", "CovarianceClassifier"),
    "reduction": ("during.reduction", "ReductionClassifier"),
    "reject-option": ("after.reject_option", "RejectOptionClassifier"),
    "equalized-odds": ("after.equalized_odds", "EqualizedOddsClassifier"),
    "calibrated-odds": ("after.calibrated_odds", "CalibratedOddsClassifier"),
    "coscfair": ("coscfair.classifier", "COSCFairClassifier"),
    "parity": ("parity.classifier", "ParityClassifier"),
}


def method_class(name: str) -> type[FairClassifier]:
    require_choice("method", name, METHODS)
    module, attribute = METHODS[name]
    return getattr(importlib.import_module(f"evenhand.methods.{module}"), attribute)


def settings_of(name: str) -> set[str]:
    return set(inspect.signature(method_class(name)).parameters)


def make_method(name: str, **settings: Any) -> FairClassifier:
    """A method with those of the shared settings (``estimator``, ``target``, …) that it has."""
    known = settings_of(name)
    return method_class(name)(**{setting: value for setting, value in settings.items() if setting in known})
