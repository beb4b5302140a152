"""Format 2: every key that a model file holds. A change to these tables needs a new format."""

from collections.abc import Mapping
from typing import Any

from evenhand import groups, rules
from evenhand.errors import listing
from evenhand.predictor import (
    Predictor,
    boosted,
    clusters,
    encoding,
    ensembles,
    estimator,
    forest,
    input_maps,
    nodes,
    score_maps,
)

FORMAT = 2
MANIFEST = "format evenhand method settings fitted predictor"

#: Each type of value that JSON lacks, and its one key.
VALUES = {
    "float": "value",
    **dict.fromkeys(("array", "text", "skops"), "file"),
    **dict.fromkeys(("tuple", "dict", "objects"), "items"),
}

#: Each type of node or other part: its class, and its keys.
PARTS: dict[str, tuple[type, str]] = {
    "predictor": (Predictor, "columns named encoder subgroups blind classes positive favorable_given root"),
    "encoder": (encoding.Encoder, "features"),
    "feature": (encoding.Feature, "name kind dtype levels shares quantiles gaps mean scale whole"),
    "subgroups": (groups.Subgroups, "attributes table"),
    "attribute": (groups.Attribute, "column names split notes"),
    "split": (rules.Split, "rule chosen inside outside others notes"),
    "rule": (rules.Rule, "column operator operand"),
    "constant": (nodes.Constant, "value"),
    "linear": (nodes.Linear, "coefficients intercept"),
    "boosted-trees": (boosted.BoostedTrees, "text"),
    "forest": (forest.Forest, "ranks roots children feature value"),
    "estimator": (estimator.Estimator, "estimator takes_frame"),
    "prefit-estimator": (estimator.PrefitEstimator, "estimator columns positive"),
    "sum": (ensembles.Sum, "members gate"),
    "vote": (ensembles.Vote, "members gate"),
    "fixed-gate": (ensembles.FixedGate, "shares seed"),
    "prototype-gate": (ensembles.PrototypeGate, "prototypes"),
    "cluster-gate": (clusters.ClusterGate, "clustering clusters nearest sizes"),
    "clustering": (clusters.Clustering, "projection clusters"),
    "projection": (clusters.Projection, "axes origin explained"),
    "fuzzy-clusters": (clusters.FuzzyClusters, "centres"),
    "estimator-clusters": (clusters.EstimatorClusters, "clusterer count"),
    "group-threshold": (score_maps.GroupThreshold, "node thresholds chances seed"),
    "shift": (score_maps.Shift, "node log_odds"),
    "shrinkage": (score_maps.Shrinkage, "node base_rates shares seed"),
    "expected-payoff": (score_maps.ExpectedPayoff, "node membership payoffs"),
    "input-map": (input_maps.InputMap, "node transform"),
    "quantile-map": (input_maps.QuantileMap, "groups quantiles shared level"),
    "cell-map": (input_maps.CellMap, "grid chances seed"),
    "grid": (input_maps.CellGrid, "groups features cells"),
    "binned-feature": (input_maps.Binned, "position ranks edges typical"),
}

#: Each method's own settings, and the fitted attributes that are kept beside its predictor.
METHODS = {
    "none": ("estimator use_sensitive", ""),
    "reweighing": ("estimator", "weights_"),
    "repair": ("estimator level", "repaired_ quantiles_ medians_"),
    "optimized": (
        "estimator target features distortion randomize",
        "groups_ binned_ cells_ mapping_ new_cells_ rules_",
    ),
    "lfr": ("prototypes parity fidelity", "prototypes_ outcomes_"),
    "massaging": ("estimator", "ranker_ flips_"),
    "preferential": ("estimator", "ranker_ added_"),
    "class-balancing": ("estimator drop", "centres_"),
    "prejudice-remover": ("eta", "prejudice_"),
    "adversarial": ("constraint strength", ""),
    "meta-fair": ("estimator rate target", "membership_ payoffs_ ratio_"),
    "covariance": ("allowance", "offsets_"),
    "reduction": ("estimator constraint target tolerance max_fits randomize", "chances_ blend_ rules_ fits_"),
    "reject-option": ("estimator rate target", "thresholds_ ratio_"),
    "equalized-odds": ("estimator randomize", "grid_ point_ thresholds_ chances_ rules_"),
    "calibrated-odds": ("estimator cost randomize", "base_rates_ withheld_ costs_ rules_"),
    "coscfair": (
        "estimator strategy n_clusters n_components clusterer oversampler oversample max_growth by_subgroup",
        "clustering_ cluster_choice_ clusters_ sizes_before_ sizes_after_",
    ),
    "parity": (
        "estimator target confidence constraint strata false_positive_cost false_negative_cost "
        "approve_share no_worse_off check_share",
        "margin_ too_small_ out_of_reach_ chance_ training_ratio_ points_ changes_ check_ target_met_",
    ),
}


def method_keys(name: str) -> dict[str, str]:
    """The keys of a method's two sections in the manifest."""
    settings, fitted = METHODS[name]
    return {"settings": f"sensitive favorable random_state {settings}", "fitted": f"seed_ notes_ {fitted}"}


class WrongKeys(Exception):
    """The keys of an object in a manifest are not those of the specification."""


def require_keys(found: Mapping[str, Any], keys: str) -> None:
    if missing := [key for key in keys.split() if key not in found]:
        raise WrongKeys(f"it lacks {listing(missing)}")
    if extra := [key for key in found if key not in keys.split()]:
        raise WrongKeys(f"it holds the unknown {listing(extra)}")
