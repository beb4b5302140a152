"""The user's causal graph, and the paths along which a sensitive attribute reaches the decision."""

from __future__ import annotations

import graphlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evenhand.errors import InputError
from evenhand.rules import find_column

MOST_PATHS = 25  #: how many paths of each kind are listed; all are counted
_ARROW = re.compile("->|→")


@dataclass
class Graph:
    parents: dict[str, list[str]]  #: every node with its direct causes; causes come before effects

    @classmethod
    def parse(cls, edges: Any, columns: Iterable[str] | None = None) -> Graph:
        """Read pairs ``(cause, effect)``, or text such as ``"a -> b -> c, a -> c"``."""
        known = None if columns is None else list(columns)
        parents: dict[str, list[str]] = {}
        for edge in [edges] if isinstance(edges, str) else edges:
            for chain in _chains(edge, known or []) if isinstance(edge, str) else [list(map(str, edge))]:
                if len(chain) < 2 or not all(chain):
                    raise InputError(f"Write each edge of the graph as 'cause -> effect'; got {edge!r}.")
                names = chain if known is None else [find_column(name, known) for name in chain]
                for cause, effect in itertools.pairwise(names):
                    parents[effect] = list(dict.fromkeys([*parents.get(effect, []), cause]))
        if not parents:
            raise InputError("The graph has no edges; write each as 'cause -> effect'.")
        try:
            return cls(
                {node: parents.get(node, []) for node in graphlib.TopologicalSorter(parents).static_order()}
            )
        except graphlib.CycleError as error:
            raise InputError(
                f"The graph must have no cycle, but it has {' -> '.join(error.args[1])}."
            ) from None

    def node(self, name: str) -> str:
        try:
            return find_column(name, self.parents)
        except InputError as error:
            raise InputError(str(error).replace("There is no column", "The graph has no node")) from None

    def descendants(self, causes: Iterable[str]) -> list[str]:
        reached, found = set(causes), []
        for node, parents in self.parents.items():
            if node not in reached and reached.intersection(parents):
                reached.add(node)
                found.append(node)
        return found

    def counts(self, start: str, avoiding: Sequence[str] = ()) -> dict[str, int]:
        """How many directed paths lead from ``start`` to each node."""
        counts: dict[str, int] = {}
        for node, parents in self.parents.items():
            counts[node] = 1 if node == start else 0 if node in avoiding else sum(counts[p] for p in parents)
        return counts

    def paths(self, start: str, end: str, avoiding: Sequence[str] = ()) -> Iterator[list[str]]:
        """The paths one by one, with no time spent on dead ends."""
        counts, open_paths = self.counts(start, avoiding), [[end]]
        while open_paths:
            path = open_paths.pop()
            if path[0] == start:
                yield path
            elif counts[path[0]]:
                open_paths += [[parent, *path] for parent in reversed(self.parents[path[0]])]


def _chains(text: str, columns: list[str]) -> list[list[str]]:
    """Commas, semicolons and new lines part edges, unless they are inside a column's name."""
    whole = [name.strip() for name in _ARROW.split(text)]
    if all(name in columns for name in whole):
        return [whole]
    return [
        [name.strip() for name in _ARROW.split(part)] for part in re.split("[,;\n]", text) if part.strip()
    ]


def names_in(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or [])


def causal_paths(
    graph: Any,
    sensitive: str | Sequence[str],
    outcome: str,
    *,
    resolving: str | Sequence[str] = (),
    proxies: str | Sequence[str] = (),
) -> dict[str, dict[str, Any]]:
    """Judge the directed paths from each attribute to the outcome, after Kilbertus et al. (2017).

    A path shows unresolved discrimination unless it passes a ``resolving`` variable, one that you accept
    as a ground for the decision. It shows potential proxy discrimination if it passes one of ``proxies``.

    >>> edges = ["sex -> department -> admitted", "sex -> admitted"]
    >>> causal_paths(edges, "sex", "admitted", resolving="department")["sex"]["unresolved"]
    1
    """
    graph = graph if isinstance(graph, Graph) else Graph.parse(graph)
    end, accepted, suspect = (
        graph.node(outcome),
        *([*map(graph.node, names_in(n))] for n in (resolving, proxies)),
    )
    found = {}
    for start in map(graph.node, names_in(sensitive)):
        if {start, end} & {*accepted, *suspect} or start == end:
            raise InputError("A resolving variable or a proxy must lie between an attribute and the outcome.")
        searches = [graph.paths(start, end, accepted), graph.paths(start, end)]
        paths = dict.fromkeys(tuple(p) for search in searches for p in itertools.islice(search, MOST_PATHS))
        total = graph.counts(start)[end]
        found[start] = {
            "count": total,
            "unresolved": graph.counts(start, accepted)[end],
            "proxy": total - graph.counts(start, suspect)[end],
            "paths": [
                {"path": list(p), "unresolved": set(p).isdisjoint(accepted), "proxy": bool({*p} & {*suspect})}
                for p in paths
            ],
        }
    return found
