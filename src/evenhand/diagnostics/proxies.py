"""How well the other columns give a sensitive attribute away, and which of them do."""

import numpy as np

from evenhand.diagnostics.results import AttributeProxies, Predictability, Proxy
from evenhand.diagnostics.study import Study
from evenhand.measures.ranking import auc, auc_interval
from evenhand.measures.records import records
from evenhand.methods.learners.boosting import Growing
from evenhand.parallel import on_threads
from evenhand.predictor.rows import Rows, folds

MIN_GROUP = 30
_MOST_PER_SIDE = 10_000
_MOST_GROUPS = 6
_MOST_SHUFFLED = 12
_BINS = 20


def predictability(study: Study) -> list[AttributeProxies]:
    """For each attribute, each large group against the rest. The most surely predictable one leads."""
    jobs = [(position, level) for position, codes in enumerate(study.codes) for level in _large(codes)]
    measured = list(
        on_threads(lambda job: _of_group(study, *job), jobs, "Looking for proxies", study.request.n_jobs)
    )
    found = []
    for position, column in enumerate(study.people.subgroups.columns):
        groups = [group for job, group in zip(jobs, measured, strict=True) if job[0] == position]
        groups.sort(key=lambda group: -group.least_auc)
        found.append(AttributeProxies(attribute=column, groups=groups, **(groups[0] if groups else {})))
    return found


def _large(codes: np.ndarray) -> list[int]:
    """The groups to predict. Of two, one says it all."""
    sizes = np.bincount(codes[codes >= 0])
    levels = np.argsort(-sizes, kind="stable")[: _MOST_GROUPS if (sizes > 0).sum() > 2 else 1]
    return [level for level in levels if min(sizes[level], sizes.sum() - sizes[level]) >= MIN_GROUP]


def _of_group(study: Study, attribute: int, level: int) -> Predictability:
    """Every figure comes from rows that the model did not train on. None depends on the group's share."""
    rng = np.random.default_rng(study.request.seed)
    codes = study.codes[attribute]
    sides = (np.flatnonzero(side) for side in (codes == level, (codes != level) & (codes >= 0)))
    chosen = np.concatenate([rng.permutation(side)[:_MOST_PER_SIDE] for side in sides])
    rows = Rows(study.encoder, study.features[chosen], y=(codes[chosen] == level).astype(np.intp))
    fold = folds(rows.y, 2, rng)
    fits = [Growing(rows.take(fold != part), study.request.seed, n_jobs=1) for part in (0, 1)]
    models = [fit.model() for fit in fits]

    def out_of_fold() -> np.ndarray:
        scores = np.empty(len(rows))
        for part, model in enumerate(models):
            scores[fold == part] = model.score(rows.take(fold == part), n_jobs=1)
        return scores

    scores = out_of_fold()
    area = _area(scores, rows.y)
    alone = np.array(
        [_area(_alone(rows, position, fold), rows.y) for position in range(rows.features.shape[1])]
    )
    gain = sum(fit.booster.feature_importance("gain") for fit in fits)
    proxies = []
    for position in np.union1d(np.argsort(-alone)[:_MOST_SHUFFLED], np.argsort(-gain)[:_MOST_SHUFFLED]):
        column = rows.features[:, position].copy()
        rows.features[:, position] = rng.permutation(column)
        loss = area - _area(out_of_fold(), rows.y)
        rows.features[:, position] = column
        proxies.append(Proxy(column=study.encoder.names[position], auc=alone[position], loss=loss))
    members = rows.y.sum(keepdims=True)
    wrong = (scores > rows.y.mean()) != rows.y
    return Predictability(
        group=study.people.subgroups.attributes[attribute].name(level),
        **records({"auc": auc_interval(np.array([area]), members, len(rows) - members)})[0],
        balanced_error_rate=(wrong[rows.y == 0].mean() + wrong[rows.y == 1].mean()) / 2,
        features=sorted(proxies, key=lambda proxy: -max(proxy.auc - 0.5, proxy.loss)),
    )


def _alone(rows: Rows, position: int, fold: np.ndarray) -> np.ndarray:
    """The group's share, in the other fold, among people with a like value in one column."""
    column = rows.features[:, position]
    values, bins = np.unique(column, return_inverse=True)
    if not rows.encoder.features[position].is_category and len(values) > max(_BINS, len(rows) // 20):
        cuts = np.nanquantile(column, np.arange(1, _BINS) / _BINS)
        bins = np.where(np.isnan(column), _BINS, np.searchsorted(cuts, column))
    cell = 2 * bins + fold
    size = 2 * bins.max() + 2
    lift = np.bincount(cell, rows.y - rows.y.mean(), size) / (np.bincount(cell, minlength=size) + 2)
    return lift[cell ^ 1]


def _area(scores: np.ndarray, y: np.ndarray) -> float:
    ranks = np.unique(scores, return_inverse=True)[1]
    return float(auc(np.zeros_like(y), 1, ranks, y, np.ones(len(y)))[0])
