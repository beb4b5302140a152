"""An examination's finding in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

RATE_WORDS = {
    "selection_rate": "favourable decisions",
    "base_rate": "favourable labels",
    "tpr": "favourable decisions among those with a favourable label",
    "accuracy": "decisions that agree with the label",
}
STRONG_PROXY = 0.6  #: an AUC whose interval lies above this is worth a sentence


def finding(data: dict[str, Any]) -> str:
    return " ".join(_sentences(data)) or "There was nothing to examine."


def _sentences(data: dict[str, Any]) -> Iterator[str]:
    if data["subgroups"]:
        yield _subgroups(data["subgroups"])
    if data["proxies"]:
        yield _proxies(data["proxies"])
    if part := data["data"]:
        thin, empty = sum(cell["thin"] for cell in part["cells"]), part["empty_count"]
        if thin or empty or not (data["subgroups"] or data["proxies"]):
            yield f"Of {len(part['cells']) + empty:,} subgroups, {thin:,} are thin and {empty:,} empty."
    if part := data["individuals"]:
        yield f"Similar people have the same {part['outcome']} {part['consistency']:.1%} of the time."
    if data["flip_test"]:
        yield from _changes(data["flip_test"], "alone", "decisions")
    if part := data["causes"]:
        count = sum(paths["unresolved"] for paths in part["paths"].values())
        yield f"The graph has {count:,} unresolved path{'s' * (count != 1)}."
        yield from _changes(part["counterfactual"]["attributes"], "with all that it causes", "outcomes")


def _subgroups(part: dict[str, Any]) -> str:
    if not part["findings"]:
        if not part["searchable"]:
            return "There are too few rows to search for subgroups."
        return "No subgroup that fares worse than its peers was confirmed; a small gap could still be missed."
    first, more = part["findings"][0], len(part["findings"]) - 1
    return (
        f"The {first['size']:,} people with {first['rule']} fare worse than their peers: {first['rate']:.1%} "
        f"against {first['peer_rate']:.1%} {RATE_WORDS[first['measure']]}, on rows that the search did not "
        f"see.{f' In all, {more + 1} findings were confirmed.' if more else ''}"
    )


def _proxies(entries: list[dict[str, Any]]) -> str:
    measured = [entry for entry in entries if entry["auc"] is not None]
    if not measured:
        return "The groups are too small to look for proxies."
    best = max(measured, key=lambda entry: entry["auc_ci"][0])
    if best["auc_ci"][0] <= STRONG_PROXY:
        return f"No strong proxy was found; the AUC for {best['attribute']} is {best['auc']:.2f}."
    return (
        f"The other columns give {best['attribute']} away (AUC {best['auc']:.2f}), "
        f"above all {best['features'][0]['column']}."
    )


def _changes(attributes: dict[str, Any], how: str, what: str) -> Iterator[str]:
    name, worst = max(attributes.items(), key=lambda item: item[1]["share"] or 0)
    if worst["changed"]:
        yield f"Changing {name} {how} changes {worst['share']:.1%} of {what}."
    elif any(entry["n"] for entry in attributes.values()):
        yield f"Changing a sensitive value {how} changes no {what}."
