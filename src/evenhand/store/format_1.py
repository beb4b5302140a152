"""A manifest of format 1, which held a classifier's attributes as they were, rewritten as one of format 2.

Each old key is either taken out here or passed on to the checks of format 2, so none can be amiss.
"""

from typing import Any
from zipfile import ZipFile

from evenhand.preparing.inputs import positional_names
from evenhand.store.coding import read
from evenhand.store.specification import WrongKeys, require_keys

Entry = dict[str, Any]

_RENAMED = {
    "logistic": "linear",
    "boosting": "boosted-trees",
    "own-estimator": "estimator",
    "fitted-estimator": "prefit-estimator",
    "own-clusters": "estimator-clusters",
}
_BY_GROUP = ("repair", "optimized", "reject-option", "equalized-odds", "calibrated-odds")


def migrate(manifest: Entry, archive: ZipFile) -> Entry:
    require_keys(manifest, "format evenhand model")
    require_keys(manifest["model"], "type name state")
    method = manifest["model"]["name"]
    try:
        state = _flattened(manifest["model"]["state"])
        predictor = _predictor(method, state, archive)
        del state["fitted_"]
    except KeyError as missing:
        raise WrongKeys(f"it lacks {missing}") from None
    settings = {key: state.pop(key) for key in list(state) if not key.endswith("_")}
    sections = {"method": method, "settings": settings, "fitted": state, "predictor": predictor}
    return {"format": 2, "evenhand": manifest["evenhand"], **sections}


def _part(kind: str, /, **keys: Any) -> Entry:
    return dict(type=kind, **keys)


def _flattened(entry: Any) -> Any:
    """With each part's keys beside its type, and not under "state"."""
    if isinstance(entry, list):
        return [_flattened(item) for item in entry]
    if not isinstance(entry, dict):
        return entry
    if entry.get("type") != "part":
        return {key: _flattened(item) for key, item in entry.items()}
    require_keys(entry, "type name state")
    state = _flattened(entry["state"])
    if entry["name"] == "shifted":
        return _part("shift", node=state.pop("model"), log_odds=state.pop("shift"), **state)
    return _part(_RENAMED.get(entry["name"]) or entry["name"], **state)


def _predictor(method: str, state: Entry, archive: ZipFile) -> Entry:
    columns = positional_names(state.pop("n_features_in_"))
    features = {feature["name"] for feature in state["encoder_"]["features"]}
    if named := "feature_names_in_" in state or not features <= set(columns):
        require_keys(state["feature_names_in_"], "type items")
        columns = state.pop("feature_names_in_")["items"]
    blind = not (method in _BY_GROUP or state.get("use_sensitive") or state.get("by_subgroup"))
    same = {key: state.pop(f"{key}_") for key in ("encoder", "subgroups", "classes", "positive")}
    given = state["favorable"] is not None
    root = _coscfair(state) if method == "coscfair" else _root(method, state, archive)
    return _part(
        "predictor", columns=columns, named=named, blind=blind, favorable_given=given, root=root, **same
    )


def _root(method: str, state: Entry, archive: ZipFile) -> Entry:
    seed = state["seed_"] if state.get("randomize") else None
    if method == "lfr":
        members = [_part("constant", value=value) for value in read(state["outcomes_"], archive).tolist()]
        return _part("sum", members=members, gate=_part("prototype-gate", prototypes=state["prototypes_"]))
    if method == "reduction":
        gate = _part("fixed-gate", shares=state["blend_" if seed is None else "chances_"], seed=seed)
        return _part("sum", members=state.pop("models_"), gate=gate)
    node = state.pop("model_")
    match method:
        case "repair":
            tables = {"quantiles": state["quantiles_"], "shared": state["medians_"]}
            transform = _part("quantile-map", groups=state["repaired_"], level=state["level"], **tables)
            return _part("input-map", node=node, transform=transform)
        case "optimized":
            grid = _part("grid", groups=state["groups_"], features=state["binned_"], cells=state["cells_"])
            transform = _part("cell-map", grid=grid, chances=state["new_cells_"], seed=seed)
            return _part("input-map", node=node, transform=transform)
        case "meta-fair":
            return _part(
                "expected-payoff", node=node, membership=state["membership_"], payoffs=state["payoffs_"]
            )
        case "equalized-odds" if seed is not None:
            return _part(
                "group-threshold", node=node, thresholds=state["grid_"], chances=state["chances_"], seed=seed
            )
        case "equalized-odds" | "reject-option":
            return _part("group-threshold", node=node, thresholds=state["thresholds_"], chances=None, seed=0)
        case "calibrated-odds":
            return _part(
                "shrinkage", node=node, base_rates=state["base_rates_"], shares=state["withheld_"], seed=seed
            )
    return node


def _coscfair(state: Entry) -> Entry:
    del state["n_jobs"]
    state["cluster_choice_"] = state["clustering_"].pop("tried")
    if state["strategy"] == "single":
        return _part("sum", members=[state.pop("model_")], gate=_part("fixed-gate", shares=[1.0], seed=None))
    sizes = state["sizes_before_"] if state["by_subgroup"] else None
    gate = _part("cluster-gate", clustering=state["clustering_"], clusters=state["clusters_"], sizes=sizes)
    gate["nearest"] = state["strategy"] == "nearest"
    return _part("vote", members=state.pop("models_"), gate=gate)
