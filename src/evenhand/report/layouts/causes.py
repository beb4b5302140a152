"""The reports of the flip test, causal paths and counterfactual fairness. An examination shares their parts."""

from collections.abc import Iterable, Iterator, Mapping

from evenhand.diagnostics import results
from evenhand.report.columns import COUNT, PERCENT, YES_NO, Column
from evenhand.report.document import Block, Document, Grid, Section, Text
from evenhand.report.layouts.groups import PEOPLE, favourable

ON_PATHS = (
    "A path is unresolved unless it passes a resolving variable, and may show proxy bias if it passes a "
    "proxy (Kilbertus et al. 2017)."
)
ON_COUNTERFACTUALS = (
    "Counterfactuals follow Kusner et al. (2017). Their intervals allow for the sampling of people, not for "
    "error in the graph or in the fitted equations."
)


def flip_test(result: results.FlipTest) -> Document:
    return _of_model("Flip test", result, flip_blocks(result.attributes))


def counterfactual_fairness(result: results.CounterfactualFairness) -> Document:
    return _of_model("Counterfactual fairness", result, counterfactual_blocks(result), ON_COUNTERFACTUALS)


def causal_paths(result: results.CausalPaths) -> Document:
    return Document(
        "Causal paths",
        "Only the graph was read: it shows which paths exist, and not how strong they are.",
        result.finding,
        sections=[Section("Paths", [path_table(result.attributes, result.outcome)])],
        method=[ON_PATHS],
        provenance={"Made by": f"evenhand {result.provenance.version}"},
    )


def _of_model(
    title: str,
    result: results.FlipTest | results.CounterfactualFairness,
    blocks: Iterable[Block],
    *method: str,
) -> Document:
    source = result.provenance
    return Document(
        title,
        favourable(result.favourable),
        result.finding,
        sections=[Section("Changes", blocks)],
        notes=result.notes,
        method=method,
        provenance={"Made by": f"evenhand {source.version}; model {source.model}; seed {source.seed}"},
    )


def flip_blocks(attributes: Mapping[str, results.Flips]) -> Iterator[Block]:
    note = "A model that never reads an attribute has no flips, whatever proxies it uses."
    return _flips(attributes, "Decisions that change with the sensitive value alone", note)


def counterfactual_blocks(part: results.CounterfactualFlips) -> Iterator[Block]:
    yield from _flips(part.attributes, "Outcomes that change with the value and all that it causes")
    yield Text(f"These counterfactuals rest on assumptions. {' '.join(part.assumptions)}")


def _flips(attributes: Mapping[str, results.Flips], heading: str, note: str = "") -> Iterator[Block]:
    changed = [Column("Changed", "changed", COUNT), Column("Share", "share", PERCENT)]
    totals = [{**flips, "name": name} for name, flips in attributes.items()]
    yield Grid(heading, [Column("Attribute", "name"), PEOPLE, *changed], totals, note)
    directions = [Column("Gained", "gained", COUNT), Column("Lost", "lost", COUNT)]
    moves = {
        name: [{**move, "name": f"{move.origin} to {move.to}"} for move in flips.moves]
        for name, flips in attributes.items()
        if flips.changed
    }
    yield Grid("Who gains and who loses", [Column("Change", "name"), PEOPLE, *directions], moves)


def path_table(attributes: Mapping[str, results.AttributePaths], outcome: str) -> Grid:
    kinds = [Column("Unresolved", "unresolved", YES_NO), Column("By a proxy", "proxy", YES_NO)]
    paths = {
        f"From {name}: {entry.count:,} in all, {entry.unresolved:,} unresolved": [
            {**path, "name": " -> ".join(path.path)} for path in entry.paths
        ]
        for name, entry in attributes.items()
    }
    return Grid(f"Paths to {outcome}", [Column("Path", "name"), *kinds], paths)
