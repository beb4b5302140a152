"""The parity classifier."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing, require_share
from evenhand.groups import Subgroups
from evenhand.measures.goal import Judgement
from evenhand.measures.intervals import critical, divide
from evenhand.measures.verdicts import ALPHA
from evenhand.methods.base import About, LearnerClassifier
from evenhand.methods.parity.constraints import Cells, conditions
from evenhand.methods.parity.membership import memberships
from evenhand.methods.parity.search import Search
from evenhand.methods.parity.shipping import ship
from evenhand.methods.parity.solver import Doubt, Requirement, Solver
from evenhand.methods.parity.student import Student
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.options import option
from evenhand.predictor.nodes import Node
from evenhand.predictor.rows import Rows, hold_out
from evenhand.preparing.inputs import positional_names
from evenhand.results import jsonable
from evenhand.rules import sensitive_rules


@classifier
class ParityClassifier(LearnerClassifier):
    """Name a fairness target, and get the most accurate blind model that meets it on new data.

    Training uses the sensitive attributes. The fitted model is one ordinary model of the other columns
    and holds no predictor of the attributes, but it may lean on features that correlate with them.
    The ``estimator`` may also be a fitted one, in a ``FrozenEstimator``.

    Parameters
    ----------
    {Parameters}
    target : float, default=0.8
        The lowest acceptable ratio between the rates of any two subgroups.
    confidence : float, default=0.8
        How sure to be that the target holds in the population. It sets the margin.
    constraint : str, default="selection"
        Which rates: "selection", "equal_opportunity" (true positive rates), "equalized_odds" (true and
        false positive rates) or "conditional" (selection within each stratum). Any name of these goals will
        do.
    strata : str or list of str, default=None
        Column rules for the strata. Giving them makes "selection" conditional.
    false_positive_cost : float, default=1.0
        The cost of a wrong favourable decision.
    false_negative_cost : float, default=1.0
        The cost of a wrong unfavourable decision.
    approve_share : float, default=None
        Approve this share of people instead. The cut-off is frozen at fit.
    no_worse_off : bool, default=False
        No constrained subgroup's rate may fall below what it is without mitigation.
    check_share : float, default=0.1
        The share of rows kept out of all training, to check the fitted model on.

    Attributes
    ----------
    {Attributes}
    target_met_ : bool
        Whether the target was reached with the stated confidence, and the check does not show it to be
        missed.
    check_ : dict
        The worst ratio on the rows kept out, with its interval and the audit's verdict.
    out_of_reach_ : bool
        Whether the target itself, without any margin, could not be reached.
    too_small_ : list of str
        The subgroups that were too small to constrain.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ParityClassifier(target=0.8, sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.target_met_
    True
    """

    about = About(
        "parity",
        "during",
        "the target you name",
        "Menon and Williamson 2018",
        takes_fitted=True,
        goals=("selection", "equal_opportunity", "equalized_odds"),
    )
    _limits: ClassVar[Limits] = {"confidence": Range(0.5, 0.999)}

    target: float = 0.8
    confidence: float = 0.8
    constraint: str = "selection"
    strata: Any = None
    false_positive_cost: float = 1.0
    false_negative_cost: float = 1.0
    approve_share: float | None = None
    no_worse_off: bool = False
    check_share: float = 0.1

    def _check_settings(self) -> None:
        super()._check_settings()
        require_share("check_share", self.check_share)
        if self.approve_share is not None:
            require_share("approve_share", self.approve_share)
        if not 0 < min(self.false_positive_cost, self.false_negative_cost) < np.inf:
            raise InputError("Both error costs must be above zero.")
        if self.strata and self._goal().name != "selection":
            raise InputError(
                f"Strata go with {option('constraint', 'conditional')}, not with {self.constraint!r}."
            )

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        cells = Cells(rows, self.subgroups_, conditions(self._goal(), rows, self._strata(rows)))
        held = hold_out(rows.cells, self.check_share, rng)
        train = rows.take(~held)
        student = Student(self._learner(), train)
        search = self._search(cells, train, np.flatnonzero(~held), student.doubt)
        root, rates, goal, solution = ship(search, student)
        self.margin_, self.too_small_ = goal.z, cells.too_small
        self.out_of_reach_ = bool(goal.target < self.target or not search.usable(solution))
        self.chance_ = search.chance(rates) if cells.count else np.nan
        self.training_ratio_ = cells.worst_ratio(rates)
        self.points_ = search.frontier(solution, train.y)
        self.changes_ = self._changes(train, search.unmitigated.decisions, solution.decisions)
        self.check_ = self._check(root, cells, rows, np.flatnonzero(held))
        self._conclude(cells)
        return root

    def _strata(self, rows: Rows) -> tuple[Subgroups, np.ndarray] | None:
        if not self.strata:
            return None
        names = list(getattr(self, "feature_names_in_", positional_names(self.n_features_in_)))
        rules = sensitive_rules(self.strata, names)
        if sensitive := [rule.column for rule in rules if rule.column in self.subgroups_.columns]:
            raise InputError(f"{sensitive[0]!r} cannot be both sensitive and a stratum.")
        return Subgroups.fit(rows.encoder.decode(rows.features), rules)

    def _search(self, cells: Cells, train: Rows, index: np.ndarray, doubt: Doubt) -> Search:
        """Estimate, out of fold, what approving each row gains and which cells it is likely to be in."""
        learner = self._learner()
        scores = learner.cross_fit(train, averaged=learner.smooth)
        favourable = scores[1]
        costs = self.false_positive_cost, self.false_negative_cost
        gain = 2 * (scores - costs[0] / sum(costs))
        chances = np.ones((2, len(train), cells.count + 1), dtype=np.float32)
        if cells.count:
            groups = np.unique(np.concatenate([block.groups for block in cells.blocks]))
            likely = memberships(train, favourable, groups, self.seed_, self.n_jobs)
            for block in cells.blocks:
                inside = block.condition.likelihood(index, favourable).astype(np.float32)[:, None]
                chances[:, :, block.cells] = likely[:, :, np.searchsorted(groups, block.groups)] * inside
        solver = Solver(cells, index, gain, chances, doubt)
        search = Search(solver, Requirement(self.target, share=self.approve_share), self.confidence)
        if self.no_worse_off:
            search.goal.floors = search.unmitigated.rates[:-1]
        return search

    def _changes(self, train: Rows, before: np.ndarray, after: np.ndarray) -> list[dict[str, Any]]:
        size = len(self.subgroups_)
        people = np.bincount(train.groups, minlength=size)
        parts = {
            "rate_before": before,
            "rate_after": after,
            "gained": after & ~before,
            "lost": before & ~after,
        }
        shares = {name: divide(np.bincount(train.groups, part, size), people) for name, part in parts.items()}
        return [
            jsonable(
                {"group": self.subgroups_.describe(g), "n": people[g], **{n: s[g] for n, s in shares.items()}}
            )
            for g in np.lexsort(self.subgroups_.table.T[::-1])
        ]

    def _check(self, root: Node, cells: Cells, rows: Rows, held: np.ndarray) -> dict[str, Any]:
        """Audit the shipped model on rows that no part of the training saw."""
        decisions = root.score(rows.take(held), self.n_jobs) >= 0.5
        standings = [s for s in cells.standings(rows, held, decisions, len(self.subgroups_)) if s.comparable]
        judgement = Judgement(self._goal(), [standings])
        found: dict[str, Any] = {
            "rows": len(held),
            "worst_ratio": None,
            "worst_ratio_ci": None,
            "verdict": judgement.verdict,
        }
        tail = ALPHA / max(1, judgement.comparisons)
        found["refuted"] = any((s.ratios(critical(tail)).high < self.target).any() for s in standings)
        if defined := [standing for standing in standings if not np.isnan(standing.worst_ratio)]:
            worst = min(defined, key=lambda standing: standing.worst_ratio)
            ratio, *interval = (end[worst.lowest] for end in worst.ratios())
            found.update(worst_ratio=ratio, worst_ratio_ci=interval)
        return jsonable(found)

    def _conclude(self, cells: Cells) -> None:
        sure = self.chance_ >= self.confidence - 0.3 * (1 - self.confidence)  # what a copy may stray by
        self.target_met_ = bool(
            sure
            and self.training_ratio_ >= self.target
            and not self.out_of_reach_
            and not self.check_["refuted"]
        )
        if self.too_small_:
            self.notes_.append(f"Too small to constrain: {listing(self.too_small_, 12)}.")
        if not cells.count:
            self._warn("No two subgroups are large enough to constrain, so the model is not mitigated.")
        elif np.isnan(self.training_ratio_):
            self._warn("The model selects nobody in the constrained subgroups, so their ratio is undefined.")
        elif self.out_of_reach_:
            self._warn(
                f"The target {self.target:g} is out of reach: from these features, only a model little better than "
                f"approving everyone or no one would meet it. The model stops at a ratio of {self.training_ratio_:.2f}."
            )
        elif not sure:
            self._warn(
                f"The target {self.target:g} is not met with confidence {self.confidence:g}: the model's ratio on "
                f"its training rows is {self.training_ratio_:.2f}, and the chance that it holds is {self.chance_:.0%}."
            )
        elif not self.target_met_:
            self._warn(
                f"The model missed the target on the rows kept out, with a ratio of {self.check_['worst_ratio']:.2f}."
            )

    @property
    def frontier_(self) -> pd.DataFrame:
        """Accuracy against the worst ratio, out of fold, from no mitigation to the most within reach."""
        return pd.DataFrame(self.points_)

    @property
    def gains_(self) -> pd.DataFrame:
        """Each subgroup's selection rate without and with mitigation, and the shares who gain and lose."""
        return pd.DataFrame(self.changes_)

    def _details(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "confidence": self.confidence,
            "constraint": "conditional" if self.strata else self._goal().name,
            "margin": self.margin_,
            "training_ratio": self.training_ratio_,
            "chance": self.chance_,
            "target_met": self.target_met_,
            "out_of_reach": self.out_of_reach_,
            "check": self.check_,
            "too_small": self.too_small_,
            "frontier": self.points_,
            "changes": self.changes_,
        }
