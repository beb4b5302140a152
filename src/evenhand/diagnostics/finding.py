"""What the diagnostics found, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence

from evenhand.diagnostics.results import AttributePaths, AttributeProxies, Examination, Flips, HiddenSubgroups

RATE_WORDS = {
    "selection_rate": "favourable decisions",
    "base_rate": "favourable labels",
    "tpr": "favourable decisions among those with a favourable label",
    "accuracy": "decisions that agree with the label",
}
STRONG_PROXY = 0.6  #: an AUC whose interval lies above this is worth a sentence


def finding(result: Examination) -> str:
    return " ".join(_sentences(result)) or "There was nothing to examine."


def _sentences(result: Examination) -> Iterator[str]:
    if result.hidden:
        yield _subgroups(result.hidden)
    if result.predictability:
        yield _proxies(result.predictability)
    if data := result.data:
        thin = sum(cell.thin for cell in data.cells)
        empty = data.empty_count
        if thin or empty or not (result.hidden or result.predictability):
            yield f"Of {len(data.cells) + empty:,} subgroups, {thin:,} are thin and {empty:,} empty."
    if similar := result.individuals:
        yield f"Similar people have the same {similar.outcome} {similar.consistency:.1%} of the time."
    if result.flip_test:
        yield flips_in_words(result.flip_test, "alone", "decisions")
    if causes := result.causes:
        yield paths_in_words(causes.paths)
        yield flips_in_words(causes.counterfactual.attributes, "with all that it causes", "outcomes")


def _subgroups(hidden: HiddenSubgroups) -> str:
    if not hidden.findings:
        if not hidden.searchable:
            return "There are too few rows to search for subgroups."
        return "No subgroup that fares worse than its peers was confirmed; a small gap could still be missed."
    first, *others = hidden.findings
    more = f" In all, {len(hidden.findings)} findings were confirmed." if others else ""
    return (
        f"The {first.size:,} people with {first.rule} fare worse than their peers: {first.rate:.1%} against "
        f"{first.peer_rate:.1%} {RATE_WORDS[first.measure]}, on rows that the search did not see.{more}"
    )


def _proxies(attributes: Sequence[AttributeProxies]) -> str:
    best = max(attributes, key=lambda attribute: (attribute.least_auc, bool(attribute.groups)))
    if not best.groups:
        return "The groups are too small to look for proxies."
    if best.least_auc <= STRONG_PROXY:
        return f"No strong proxy was found; the AUC for {best.attribute} is {best.auc:.2f}."
    strongest = best.features[0].column
    return f"The other columns give {best.attribute} away (AUC {best.auc:.2f}), above all {strongest}."


def flips_in_words(attributes: Mapping[str, Flips], how: str, what: str) -> str:
    name, worst = max(attributes.items(), key=lambda item: item[1].share or 0)
    if worst.changed:
        return f"Changing {name} {how} changes {worst.share:.1%} of {what}."
    if any(flips.n for flips in attributes.values()):
        return f"Changing a sensitive value {how} changes no {what}."
    return f"Nobody could be moved to another group, so no {what} were compared."


def paths_in_words(attributes: Mapping[str, AttributePaths]) -> str:
    count = sum(paths.unresolved for paths in attributes.values())
    return f"The graph has {count:,} unresolved {'path' if count == 1 else 'paths'}."
