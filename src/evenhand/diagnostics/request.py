"""What a diagnostic was asked for."""

from dataclasses import dataclass, field
from typing import Any

from evenhand.diagnostics.scorer import Scorer
from evenhand.preparing.request import UNSAID, Names, PeopleRequest
from evenhand.preparing.selection import Selection
from evenhand.store import load
from evenhand.tables import is_path


def loaded(model: Any) -> Any:
    """The model itself, or the one that is saved at its path."""
    return load(model) if is_path(model) else model


@dataclass(frozen=True, kw_only=True)
class ExamineRequest(PeopleRequest):
    """The arguments of ``examine``. A function that runs one part alone takes some of them."""

    verb = "examine"

    model: Any = None
    graph: Any = None
    resolving: Names = ()
    proxies: Names = ()
    only: Names = ()
    seed: int = 0
    n_jobs: int | None = field(default=None, metadata=UNSAID)

    def scorer(self, selection: Selection) -> Scorer:
        """The model, which is not shown the outcomes."""
        outcomes = [rule.column for rule in (selection.decision, selection.label, selection.score) if rule]
        return Scorer.of(loaded(self.model), self.favorable, outcomes, self.n_jobs)
