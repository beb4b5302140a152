"""An audit table's measures of a score: scoring rate, AUC, balance, calibration and other cut-offs."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.auditing.figures import Cutoff
from evenhand.auditing.group_table import GroupTable
from evenhand.auditing.score_bins import ScoreBins
from evenhand.measures.intervals import Estimate, Share, difference, divide, ratio
from evenhand.measures.ranking import auc, auc_interval, mean
from evenhand.measures.rates import FN, FP, RATES, TN, TP
from evenhand.measures.records import records, whole
from evenhand.measures.verdicts import Standing

BANDS = 10
CUTOFFS = 40


class Scores:
    """The binned scores of one table's groups."""

    def __init__(self, table: GroupTable, bins: ScoreBins) -> None:
        self.table = table
        self.bins = bins
        self.size = len(table.groups)
        self.groups = table.grouping.locate(bins.counts)
        self.is_reference = np.arange(self.size) == table.reference
        kind = bins.counts.kind
        self.labels = np.select([np.isin(kind, (TP, FN)), np.isin(kind, (FP, TN))], [1, 0], -1)
        self.above_median = self._share_from(int(bins.quantile_bins(0.5)) + 1)

    def columns(self) -> dict[str, Any]:
        rates = self.above_median.wilson()
        reference = self.above_median[[self.table.reference]].wilson()
        columns = {
            "scored": whole(self.above_median.people),
            "scoring_rate": rates,
            "scoring_ratio": ratio(rates, reference).exact_at(self.is_reference),
        }
        if self.table.labelled:
            columns.update(self._by_label(), calibration=self._calibration())
        return columns

    def _sum(self, values: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
        return np.bincount(codes + 1, values, size + 1)[1:]

    def _share_from(self, first_bin: int) -> Share:
        """Each group's share of scores in this bin or a better one."""
        chosen = (self.bins.bins >= first_bin).astype(np.intp)
        return replace(self.bins.counts, kind=chosen).tally(self.groups, self.size).share("selection_rate")

    def _by_label(self) -> dict[str, Estimate]:
        bins = self.bins
        found = {}
        tally = bins.counts.tally(self.groups, self.size)
        classes = {"positive": (1, tally.share("tpr")), "negative": (0, tally.share("fpr"))}
        for name, (label, share) in classes.items():
            first, second = (
                self._sum(part * (self.labels == label), self.groups, self.size)
                for part in (bins.first, bins.second)
            )
            found[f"mean_score_{name}"] = mean(bins.sign * first, second, share.total, share.size)
        area = auc(self.groups + 1, self.size + 1, bins.bins, self.labels, bins.weight)[1:]
        found["auc"] = auc_interval(area, *(share.size for _, share in classes.values()))
        references = {name: Estimate(*(end[[self.table.reference]] for end in found[name])) for name in found}
        return {
            **found,
            **{
                f"{name}_gap": difference(found[name], references[name]).exact_at(self.is_reference)
                for name in found
            },
        }

    def _starts(self, count: int) -> np.ndarray:
        """The first bins of about ``count`` bands of equal weight; with few scores, of each score."""
        if len(self.bins.low) <= count + 2:
            return np.arange(len(self.bins.low))
        return np.unique(np.r_[0, self.bins.quantile_bins(np.arange(1, count) / count)])

    def _calibration(self) -> list[list[dict[str, Any]]]:
        bins = self.bins
        starts = self._starts(BANDS)
        band = np.searchsorted(starts, bins.bins, side="right") - 1
        codes = np.where((self.groups < 0) | (self.labels < 0), -1, self.groups * len(starts) + band)
        share = bins.counts.tally(codes, self.size * len(starts)).share("base_rate")
        present = np.flatnonzero(share.people)
        ends = np.sort(bins.sign * np.array([bins.low[starts], bins.high[np.r_[starts[1:] - 1, -1]]]), axis=0)
        mean_score = divide(bins.sign * self._sum(bins.first, codes, len(share.total)), share.total)
        columns = {
            "from": ends[0][present % len(starts)],
            "to": ends[1][present % len(starts)],
            "n": whole(share.people[present]),
            "mean_score": mean_score[present],
            "base_rate": share[present].wilson(),
        }
        found: list[list[dict[str, Any]]] = [[] for _ in range(self.size)]
        for position, record in zip(present // len(starts), records(columns), strict=True):
            found[position].append(record)
        return found

    def cutoffs(self) -> list[Cutoff]:
        """What an audit would find if everyone with this score or a better one were selected."""
        bins = self.bins
        # Where the decision is itself a cut-off on this score, that cut-off is among them.
        selected = bins.bins[np.isin(bins.counts.kind, RATES["selection_rate"].hits)]
        starts = np.union1d(self._starts(CUTOFFS), np.sort(selected)[:1])
        band = np.searchsorted(starts, bins.bins, side="right") - 1
        codes = np.where(self.groups < 0, -1, band * self.size + self.groups)
        each = bins.counts.tally(codes, len(starts) * self.size)
        people, weight = (
            part.sum(axis=1).reshape(len(starts), -1)[::-1].cumsum(axis=0)[::-1]
            for part in (each.people, each.weight)
        )
        everyone = self._share_from(0)
        found = []
        for position, start in enumerate(starts):
            share = Share(weight[position], weight[0], everyone.size, everyone.people)
            best = Standing.of(share, bins.counts.people.sum()).reference
            columns = {
                "selected": whole(people[position]),
                "selection_rate": share.value,
                "impact_ratio": divide(share.value, share.value[best]),
            }
            cutoff = _roundest(bins.high[start - 1] if start else bins.low[0] - 1, bins.low[start])
            found.append(Cutoff(cutoff=bins.sign * cutoff + 0.0, reference=best, groups=records(columns)))
        return found


def _roundest(above: float, up_to: float) -> float:
    """The number with the fewest decimals that is over ``above`` and at most ``up_to``."""
    for digits in range(16):
        if above < (candidate := math.floor(up_to * 10**digits + 1e-9) / 10**digits) <= up_to:
            return candidate
    return float(up_to)
