"""The models that are kept as files of each format, and what is recorded of each."""

import hashlib
import json

import numpy as np
import pandas as pd
from samples import SENSITIVE, applicants

import evenhand as eh
from evenhand.methods.registry import METHODS, make_method

#: Each file's method and settings. The learner is logistic unless they say otherwise.
VARIANTS = {
    **{name: (name, {}) for name in METHODS},
    **{f"none-{learner}": ("none", {"estimator": learner}) for learner in ("forest", "boosting")},
    **{
        f"{name}-randomised": (name, {"randomize": True})
        for name in ("optimized", "reduction", "equalized-odds", "calibrated-odds")
    },
    "parity-forest-share": ("parity", {"estimator": "forest", "approve_share": 0.4, "target": 0.6}),
    "parity-strata": ("parity", {"sensitive": "sex", "strata": "role", "target": 0.6}),
    "coscfair-nearest": ("coscfair", {"strategy": "nearest"}),
    "coscfair-single": ("coscfair", {"strategy": "single"}),
    "coscfair-by-subgroup": ("coscfair", {"by_subgroup": True, "n_clusters": (25, 30), "n_jobs": 1}),
    "coscfair-single-by-subgroup": ("coscfair", {"strategy": "single", "by_subgroup": True}),
    "none-use-sensitive": ("none", {"use_sensitive": True}),
    "reject-option-cut": ("reject-option", {"sensitive": ["years>5", "race=white"], "rate": "tpr"}),
    "reduction-text-labels": ("reduction", {"favorable": "approve", "constraint": "equalized-odds"}),
    "repair-dates": ("repair", {"level": 0.7}),
    "reweighing-arrays": ("reweighing", {"sensitive": [0, 1]}),
}

#: The fitted attributes that the manual or a docstring names.
SHARED = "blind classes_ favorable_ required_columns_ notes_ n_features_in_ feature_names_in_"
DOCUMENTED = {
    "reweighing": "weights_",
    "repair": "repaired_ quantiles_ medians_",
    "optimized": "binned_ cells_ mapping_",
    "lfr": "prototypes_ outcomes_",
    "massaging": "ranker_ flips_",
    "preferential": "ranker_ added_",
    "class-balancing": "centres_",
    "prejudice-remover": "prejudice_",
    "meta-fair": "membership_ payoffs_ ratio_",
    "covariance": "offsets_",
    "reduction": "models_ chances_ blend_",
    "reject-option": "thresholds_ ratio_",
    "equalized-odds": "point_ thresholds_ grid_ chances_",
    "calibrated-odds": "base_rates_ withheld_",
    "coscfair": "cells_ explained_variance_ratio_ n_clusters_",
    "parity": "target_met_ check_ out_of_reach_ too_small_ frontier_ gains_",
}


def as_given(name, X, y):
    """A table and its labels in the form that a variant takes them."""
    if name.endswith("dates"):
        applied = pd.Timestamp("2024-01-01") + pd.to_timedelta(X["years"] * 31, unit="D")
        X = X.assign(applied=applied.where(X["skill"] < 1), role=X["role"].where(X["skill"] > -1))
    if name.endswith("arrays"):
        X = X.to_numpy()
    return X, np.where(y, "approve", "deny") if name.endswith("text-labels") else y


def train(name):
    method, settings = VARIANTS[name]
    model = make_method(method, **{"estimator": "logistic", "sensitive": SENSITIVE, **settings})
    return model.fit(*as_given(name, *applicants(400)))


def digest(value):
    """A short stand-in for stored data, which must come back exactly."""

    def plain(item):
        if isinstance(item, pd.DataFrame):
            return item.to_dict("list")
        return item.tolist() if hasattr(item, "tolist") else vars(item)

    return hashlib.sha256(json.dumps(value, default=plain, sort_keys=True).encode()).hexdigest()[:12]


def observe(name, model, rows):
    """All that a user can see of a model, on the table ``rows``."""
    X, y = as_given(name, rows, np.arange(len(rows)) % 2)
    attributes = f"{SHARED} {DOCUMENTED.get(model.about.name, '')}".split()
    seen = {
        "scores": model.predict_proba(X)[:, 1].tolist(),
        "decisions": " ".join(map(str, model.predict(X))),
        "reasons": ["; ".join(filter(None, row)) for row in eh.main_reasons(model, X[:12]).to_numpy()],
        "details": digest(model.details()),
        "settings": repr({key: value for key, value in model.get_params().items() if key != "n_jobs"}),
        "attributes": {attribute: digest(getattr(model, attribute, None)) for attribute in attributes},
    }
    if hasattr(model, "prepare"):
        table, labels, weights = model.prepare(X, y)
        seen["prepared"] = [*table.shape, digest(labels), None if weights is None else weights.sum()]
        seen["prepared_new"] = model.prepare(X).X.select_dtypes("number").sum().to_dict()
    if hasattr(model, "balanced_table"):
        seen["balanced"] = model.balanced_table(X, y)[["label", "weight", "cluster"]].sum().to_dict()
    return seen
