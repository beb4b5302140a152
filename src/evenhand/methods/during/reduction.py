"""The exponentiated gradient reduction (Agarwal et al. 2018)."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.optimize import linprog

from evenhand.errors import require_choice, require_share
from evenhand.methods.base import About, FairClassifier
from evenhand.methods.chance import both_rules, draws, pick
from evenhand.methods.during.adversarial import CONSTRAINTS
from evenhand.methods.learners import Constant, Model
from evenhand.methods.steering import fit_weighted, require_within, steered
from evenhand.predictor.rows import Rows
from evenhand.progress import track

_GAP = 2e-3  #: play stops once no lottery could have an error lower by more than this
_PULL = 0.3  #: taken whole, the programme's multipliers swing from one extreme to the other


class ReductionClassifier(FairClassifier):
    """Refits the learner with costs that a second player raises on whichever constraints it breaks.

    Parameters
    ----------
    constraint : "parity" or "equalized-odds".
    target : for parity, the least ratio between two subgroups' selection rates.
    tolerance : for equalized odds, how far a subgroup's error rates may lie from everyone's.
    max_fits : the most times that the learner is trained.
    randomize : let one of the models, drawn by lot, decide each row, as published.

    Attributes
    ----------
    models_ : the learner's fits that either rule uses.
    chances_ : how often the randomised rule draws each.
    blend_ : the weight of each in the score of the fixed rule.
    """

    about = About("reduction", "during", "statistical parity, or equalized odds", "Agarwal et al. 2018")

    def __init__(
        self,
        estimator: Any = None,
        *,
        sensitive: Any = None,
        constraint: str = "parity",
        target: float = 0.8,
        tolerance: float = 0.02,
        max_fits: int = 9,
        randomize: bool = False,
        n_jobs: int | None = -1,
        favorable: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_jobs = n_jobs
        self.estimator = estimator
        self.sensitive = sensitive
        self.constraint = constraint
        self.target = target
        self.tolerance = tolerance
        self.max_fits = max_fits
        self.randomize = randomize
        self.favorable = favorable
        self.random_state = random_state

    def _fit(self, rows: Rows, rng: np.random.Generator) -> None:
        require_choice("constraint", self.constraint, CONSTRAINTS)
        require_share("target", self.target, allow_one=True)
        require_within("tolerance", self.tolerance, 0, 1)
        require_within("max_fits", self.max_fits, 1, whole=True)
        game = Game(rows, *self._constraints(rows))
        self._play(game, rng)
        chances, blend = game.mixture()[0], game.fixed_rule()
        used = np.flatnonzero(chances + blend)
        self.models_, self.chances_, self.blend_ = [game.models[i] for i in used], chances[used], blend[used]
        scores = np.array([game.scores[i] for i in used])
        fixed = self.blend_ @ scores >= 0.5
        self.rules_ = both_rules(self.subgroups_, rows, fixed, self.chances_ @ (scores >= 0.5))
        self.fits_ = len(game.models) - 2
        reached = self.rules_["fixed"]["worst_ratio"]
        if self.constraint == "parity" and not self.randomize and (reached or 1) < self.target - 0.05:
            self._warn(
                f"The fixed rule reaches a ratio of {reached:.3f}, short of the target {self.target:g}."
            )

    def _constraints(self, rows: Rows) -> tuple[Any, float]:
        """A matrix over the cells' approvals, and the bound that each of its rows must stay under."""
        parity = self.constraint == "parity"
        ratio, events = (
            (self.target**0.5, {"selection_rate": [1, 1]}) if parity else (1, {"tpr": [0, 1], "fpr": [1, 0]})
        )
        sizes = np.bincount(rows.cells, minlength=2 * len(self.subgroups_))
        found = [np.zeros(len(sizes))]
        for rate, labels in events.items():
            among = np.tile(labels, len(self.subgroups_))
            everyone = among / (among @ sizes)
            for group in steered(self, rows, rate):
                own = among * (np.arange(len(sizes)) // 2 == group)
                own = own / (own @ sizes)
                found += [ratio * own - everyone, ratio * everyone - own]
        return np.array(found), 0.0 if parity else self.tolerance

    def _play(self, game: Game, rng: np.random.Generator) -> None:
        """Gradient steps find the region. Steps towards the programme's multipliers then close the gap."""
        learner, multipliers = self._learner(), np.zeros(len(game.matrix))
        exponents, best, floor = np.zeros(len(game.matrix)), multipliers, -np.inf
        for turn in track(range(self.max_fits), "Refitting with new costs", self.max_fits):
            error, excess = game.add(fit_weighted(learner, game.costed(multipliers), rng))
            if error + multipliers @ excess > floor:
                best, floor = multipliers, error + multipliers @ excess
            _, proposed, ceiling = game.mixture()
            if excess.max() <= 0 and (turn == 0 or ceiling - floor < _GAP):
                break
            if turn < self.max_fits // 2:
                exponents += 0.75 * (excess / game.excesses[2].max()).clip(-1, 1)
                multipliers = game.scale * np.exp(exponents)
            else:
                multipliers = best + _PULL * (proposed - best)

    def _score(self, rows: Rows) -> np.ndarray:
        if self.randomize:
            drawn = pick(self.chances_[None], np.zeros(len(rows), dtype=np.intp), draws(rows, self.seed_))
            shares = drawn == np.arange(len(self.models_))[:, None]
        else:
            shares = self.blend_
        pairs = zip(shares, self.models_, strict=True)
        return sum(
            (share * model.score(rows) for share, model in pairs if share.any()), np.zeros(len(rows))
        ).clip(0, 1)

    def details(self) -> dict[str, Any]:
        return {"fits": self.fits_, **self.rules_}


class Game:
    """The models found so far, with each one's error and its excess over every constraint."""

    def __init__(self, rows: Rows, matrix: np.ndarray, bound: float) -> None:
        self.rows, self.cells, self.matrix, self.bound = rows, rows.cells, matrix, bound
        #: Each multiplier starts where it changes the cost of a row by a quarter at most.
        self.scale = 0.25 / (len(rows) * np.abs(matrix).max(axis=1).clip(1 / len(rows)))
        self.models: list[Model] = []
        self.scores: list[np.ndarray] = []
        self.errors: list[float] = []
        self.excesses: list[np.ndarray] = []
        for value in (0.0, 1.0):  # these two meet every constraint, so the programme always has an answer
            self.add(Constant(value))

    def _judge(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        approved = scores >= 0.5
        excess = self.matrix @ np.bincount(self.cells, approved, self.matrix.shape[1]) - self.bound
        return float(np.mean(approved != self.rows.y)), excess

    def add(self, model: Model) -> tuple[float, np.ndarray]:
        self.models.append(model)
        self.scores.append(model.score(self.rows))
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
        price, scores = 2 * multipliers.sum() + 0.5, np.array(self.scores[2:])

        def cost(blend: np.ndarray) -> float:
            error, excess = self._judge(blend @ scores)
            return error + price * max(excess.max(), 0)

        singles = np.eye(len(scores))
        mixed = [chances[2:] / chances[2:].sum()] if chances[2:].any() else []
        best = min([*singles, *mixed], key=cost)
        for step in (0.5, 0.3, 0.15, 0.05):
            best = min([best, *((1 - step) * best + step * singles)], key=cost)
        return np.r_[0, 0, best]
