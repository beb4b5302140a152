"""The user's causal graph, and the paths along which a sensitive attribute reaches the decision."""

import graphlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from evenhand.diagnostics.finding import paths_in_words
from evenhand.diagnostics.results import AttributePaths, CausalPath, CausalPaths
from evenhand.errors import InputError
from evenhand.preparing.request import Names, names_in
from evenhand.results import Provenance
from evenhand.rules import find_column

MOST_PATHS = 25  #: how many paths of each kind are listed; all are counted
_ARROW = re.compile("->|→")


@dataclass
class Graph:
    parents: dict[str, list[str]]  #: every node with its direct causes; causes come before effects

    @classmethod
    def parse(cls, edges: Any, columns: Iterable[str] | None = None) -> Self:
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
            order = list(graphlib.TopologicalSorter(parents).static_order())
        except graphlib.CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise InputError(f"The graph must have no cycle, but it has {cycle}.") from None
        return cls({node: parents.get(node, []) for node in order})

    def node(self, name: str) -> str:
        try:
            return find_column(name, self.parents)
        except InputError as error:
            raise InputError(str(error).replace("There is no column", "The graph has no node")) from None

    def descendants(self, causes: Sequence[str]) -> list[str]:
        found: list[str] = []
        for node, parents in self.parents.items():
            if node not in causes and any(parent in causes or parent in found for parent in parents):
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
        counts = self.counts(start, avoiding)
        open_paths = [[end]]
        while open_paths:
            path = open_paths.pop()
            if path[0] == start:
                yield path
            elif counts[path[0]]:
                open_paths += [[parent, *path] for parent in reversed(self.parents[path[0]])]

    def judged_paths(
        self, sensitive: Names, end: str, resolving: Names, proxies: Names
    ) -> dict[str, AttributePaths]:
        """Each attribute's paths to the node ``end``, by whether they pass a resolving variable or a proxy."""
        accepted = [self.node(name) for name in names_in(resolving)]
        suspect = [self.node(name) for name in names_in(proxies)]
        found = {}
        for start in map(self.node, names_in(sensitive)):
            if {start, end} & {*accepted, *suspect} or start == end:
                raise InputError(
                    "A resolving variable or a proxy must lie between an attribute and the outcome."
                )
            searches = [self.paths(start, end, accepted), self.paths(start, end)]
            listed = dict.fromkeys(
                tuple(p) for search in searches for p in itertools.islice(search, MOST_PATHS)
            )
            paths = [
                CausalPath(
                    path=path, unresolved=set(path).isdisjoint(accepted), proxy=bool({*path} & {*suspect})
                )
                for path in listed
            ]
            count = self.counts(start)[end]
            unresolved = self.counts(start, accepted)[end]
            proxy = count - self.counts(start, suspect)[end]
            found[start] = AttributePaths(count=count, unresolved=unresolved, proxy=proxy, paths=paths)
        return found


def _chains(text: str, columns: list[str]) -> list[list[str]]:
    """Commas, semicolons and new lines part edges, unless they are inside a column's name."""
    whole = [name.strip() for name in _ARROW.split(text)]
    if all(name in columns for name in whole):
        return [whole]
    edges = filter(str.strip, re.split("[,;\n]", text))
    return [[name.strip() for name in _ARROW.split(edge)] for edge in edges]


def causal_paths(
    graph: Any, sensitive: Names, outcome: str, *, resolving: Names = (), proxies: Names = ()
) -> CausalPaths:
    """Judge the directed paths from each attribute to the outcome, after Kilbertus et al. (2017).

    Only the graph is read, so the result says which paths exist, and not how strong they are.

    Parameters
    ----------
    graph : str or sequence
        Causal edges, each as ``"sex -> job"`` or ``("sex", "job")``.
    sensitive : str or sequence of str
        The nodes at which the paths start.
    outcome : str
        The node at which they end.
    resolving : str or sequence of str, default=()
        The nodes that you accept as grounds for the decision. A path that passes none of them shows
        unresolved discrimination.
    proxies : str or sequence of str, default=()
        The nodes that may stand in for a group. A path that passes one shows potential proxy
        discrimination.

    Returns
    -------
    CausalPaths
        The finding, and each attribute's paths under its name.

    Examples
    --------
    >>> import evenhand as eh
    >>> edges = ["sex -> department -> admitted", "sex -> admitted"]
    >>> eh.causal_paths(edges, "sex", "admitted", resolving="department")["sex"].unresolved
    1
    """
    parsed = Graph.parse(graph)
    end = parsed.node(outcome)
    paths = parsed.judged_paths(sensitive, end, resolving, proxies)
    finding = f"{paths_in_words(paths)} A path to {end} is unresolved unless it passes an accepted ground."
    if proxies:
        finding += f" Paths that pass a proxy: {sum(each.proxy for each in paths.values()):,}."
    provenance = Provenance(rules={"resolving": names_in(resolving), "proxies": names_in(proxies)})
    return CausalPaths(finding=finding, attributes=paths, outcome=end, provenance=provenance)
