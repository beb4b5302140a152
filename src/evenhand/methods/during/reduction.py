"""The exponentiated gradient reduction (Agarwal et al. 2018)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import linprog

from evenhand.measures.goal import linear_limits
from evenhand.methods.base import About, LearnerClassifier
from evenhand.methods.randomised import both_rules
from evenhand.methods.settings import Limits, Range, classifier
from evenhand.predictor.ensembles import FixedGate, Sum
from evenhand.predictor.nodes import Constant, Node
from evenhand.predictor.rows import Rows
from evenhand.progress import track

_GAP = 2e-3  #: play stops once no lottery could have an error lower by more than this
_DAMPING = 0.3  #: taken whole, the programme's multipliers swing from one extreme to the other


@classifier
class ReductionClassifier(LearnerClassifier):
    """Refits the learner with costs that a second player raises on whichever constraints it breaks.

    Parameters
    ----------
    {Parameters}
    constraint : str, default="parity"
        Or "equalized-odds". Any name of these goals will do.
    target : float, default=0.8
        For parity, the least ratio between two subgroups' selection rates.
    tolerance : float, default=0.02
        For equalized odds, how far a subgroup's error rates may lie from everyone's.
    max_fits : int, default=9
        The most times that the learner is trained.
    randomize : bool, default=False
        Let one of the models, drawn by lot, decide each row, as published.

    Attributes
    ----------
    {Attributes}
    chances_ : numpy.ndarray
        How often the randomised rule draws each of ``models_``.
    blend_ : numpy.ndarray
        The weight of each in the score of the fixed rule.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ReductionClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> model.details()["randomised"]["worst_ratio"] > 0.79
    True
    """

    about = About(
        "reduction",
        "during",
        "statistical parity, or equalized odds",
        "Agarwal et al. 2018",
        goals=("selection", "equalized_odds"),
    )
    _limits: ClassVar[Limits] = {"tolerance": Range(0, 1), "max_fits": Range(1, whole=True)}

    constraint: str = "parity"
    target: float = 0.8
    tolerance: float = 0.02
    max_fits: int = 9
    randomize: bool = False

    @property
    def models_(self) -> list[Node]:
        """The learner's fits that either rule uses."""
        root: Any = self.predictor_.root
        return root.members

    def _fit(self, rows: Rows, rng: np.random.Generator) -> Node:
        goal = self._goal()
        parity = goal.name == "selection"
        sizes = np.bincount(rows.cells, minlength=2 * len(self.subgroups_))
        ratio = goal.target**0.5 if parity else 1
        matrix = linear_limits(goal, sizes, lambda rate: self._constrained(rows, rate), ratio)
        game = Game(rows, matrix, 0.0 if parity else self.tolerance, self.n_jobs)
        self._play(game, rng)
        chances = game.mixture()[0]
        blend = game.fixed_rule()
        used = np.flatnonzero(chances + blend)
        self.chances_ = chances[used]
        self.blend_ = blend[used]
        scores = np.array([game.scores[i] for i in used])
        fixed = self.blend_ @ scores >= 0.5
        self.rules_ = both_rules(self.subgroups_, rows, fixed, self.chances_ @ (scores >= 0.5))
        self.fits_ = len(game.models) - 2
        reached = self.rules_["fixed"]["worst_ratio"]
        if parity and not self.randomize and (reached or 1) < self.target - 0.05:
            self._warn(
                f"The fixed rule reaches a ratio of {reached:.3f}, short of the target {self.target:g}."
            )
        gate = FixedGate(self.chances_, self.seed_) if self.randomize else FixedGate(self.blend_)
        return Sum([game.models[i] for i in used], gate)

    def _play(self, game: "Game", rng: np.random.Generator) -> None:
        """Gradient steps find the region. Steps towards the programme's multipliers then close the gap."""
        learner = self._learner()
        multipliers, exponents, best = np.zeros((3, len(game.matrix)))
        floor = -np.inf
        for turn in track(range(self.max_fits), "Refitting with new costs", self.max_fits):
            error, excess = game.add(learner.fit_or_resample(game.costed(multipliers), rng))
            if (lagrangian := error + multipliers @ excess) > floor:
                best = multipliers
                floor = lagrangian
            _, proposed, ceiling = game.mixture()
            if excess.max() <= 0 and (turn == 0 or ceiling - floor < _GAP):
                break
            if turn < self.max_fits // 2:
                exponents += 0.75 * (excess / game.excesses[2].max()).clip(-1, 1)
                multipliers = game.scale * np.exp(exponents)
            else:
                multipliers = best + _DAMPING * (proposed - best)

    def _details(self) -> dict[str, Any]:
        return {"fits": self.fits_, **self.rules_}


@dataclass
class Game:
    """The models found so far, with each one's error and its excess over every constraint."""

    rows: Rows
    matrix: np.ndarray  #: over the cells' approvals
    bound: float  #: what each row of their product must stay under
    n_jobs: int | None

    def __post_init__(self) -> None:
        self.cells = self.rows.cells
        #: Each multiplier starts where it changes the cost of a row by a quarter at most.
        self.scale = 0.25 / (len(self.rows) * np.abs(self.matrix).max(axis=1).clip(1 / len(self.rows)))
        self.models: list[Node] = []
        self.scores: list[np.ndarray] = []
        self.errors: list[float] = []
        self.excesses: list[np.ndarray] = []
        for value in (0.0, 1.0):  # these two meet every constraint, so the programme always has an answer
            self.add(Constant(value))

    def _judge(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        approved = scores >= 0.5
        excess = self.matrix @ np.bincount(self.cells, approved, self.matrix.shape[1]) - self.bound
        return float(np.mean(approved != self.rows.y)), excess

    def add(self, model: Node) -> tuple[float, np.ndarray]:
        self.models.append(model)
        self.scores.append(model.score(self.rows, self.n_jobs))
        error, excess = self._judge(self.scores[-1])
        self.errors.append(error)
        self.excesses.append(excess)
        return error, excess

    def costed(self, multipliers: np.ndarray) -> Rows:
        """The rows labelled with their cheaper decision, and weighted by what it saves."""
        if not multipliers.any():
            return self.rows
        gains = 2 * self.rows.y - 1 - len(self.rows) * (multipliers @ self.matrix)[self.cells]
        return self.rows.replace(y=(gains > 0).astype(np.intp), weight=np.abs(gains) / np.abs(gains).mean())

    def mixture(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The most accurate lottery over the models that meets the constraints, its multipliers and error."""
        excesses = np.transpose(self.excesses)
        found = linprog(self.errors, excesses, np.zeros(len(excesses)), np.ones((1, len(self.errors))), [1])
        return found.x.clip(0), -found.ineqlin.marginals, found.fun

    def fixed_rule(self) -> np.ndarray:
        """The blend of the fits' scores that best trades error against the worst excess."""
        chances, multipliers, _ = self.mixture()
        penalty = 2 * multipliers.sum() + 0.5
        scores = np.array(self.scores[2:])

        def cost(blend: np.ndarray) -> float:
            error, excess = self._judge(blend @ scores)
            return error + penalty * max(excess.max(), 0)

        singles = np.eye(len(scores))
        mixed = [chances[2:] / chances[2:].sum()] if chances[2:].any() else []
        best = min([*singles, *mixed], key=cost)
        for step in (0.5, 0.3, 0.15, 0.05):
            best = min([best, *((1 - step) * best + step * singles)], key=cost)
        return np.r_[0, 0, best]
