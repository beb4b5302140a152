"""Each measure's name in words and its plain meaning. "Positive" is always the favourable outcome."""

from typing import NamedTuple


class Meaning(NamedTuple):
    title: str
    text: str


_TABLE = """
selection_rate | Selection rate | The share of the group that got the favourable decision.
impact_ratio | Impact ratio | The group's selection rate divided by the reference group's.
parity_difference | Parity difference | The group's selection rate minus the reference group's.
worst_ratio | Worst ratio | The lowest selection rate among sizeable groups divided by the highest.
below_four_fifths | Under four-fifths | Whether the ratio is under 0.8, with no allowance for chance.
z | Pooled z | The gap in standard errors; beyond 2 either way is unusual for one comparison.
p_fisher | Fisher's p | How often equal treatment gives a gap this large, for this comparison alone.
shortfall | Shortfall | How many more would be selected at the reference group's rate.
remedies | Decisions to change | The fewest changed decisions that would lift the group to the target.
conditional_parity_difference | Conditional parity difference | The gap between people of one stratum.
conditional_impact_ratio | Conditional impact ratio | The ratio between people of one stratum.
mantel_haenszel_odds_ratio | Mantel-Haenszel odds ratio | The odds of selection, compared within strata.
mantel_haenszel_p | Mantel-Haenszel p | How often equal treatment within strata gives a gap this large.
breslow_day_p | Breslow-Day p | A small value means that the gap differs from one stratum to another.
tpr | True positive rate | Of those with a favourable label, the share selected.
fnr | False negative rate | Of those with a favourable label, the share turned down.
fpr | False positive rate | Of those with an unfavourable label, the share selected.
tnr | True negative rate | Of those with an unfavourable label, the share turned down.
ppv | Positive predictive value | Of those selected, the share with a favourable label.
fdr | False discovery rate | Of those selected, the share with an unfavourable label.
npv | Negative predictive value | Of those turned down, the share with an unfavourable label.
for | False omission rate | Of those turned down, the share with a favourable label.
accuracy | Accuracy | The share of decisions that agree with the label.
balanced_accuracy | Balanced accuracy | The mean of the true positive and true negative rates.
f1 | F1 | The harmonic mean of the true positive rate and the positive predictive value.
approved | Share approved | The share of all people who got the favourable decision.
base_rate | Base rate | The share of the group with a favourable label.
equal_opportunity_difference | Equal opportunity | The gap in selection among those with a favourable label.
predictive_equality_difference | Predictive equality | The gap in selection among those with the other label.
equalized_odds_gap | Equalized odds | The larger of the gaps in true and false positive rates, unsigned.
average_odds_difference | Average odds | The signed mean of those two gaps; opposite gaps cancel in it.
predictive_parity_difference | Predictive parity | The gap in how often a favourable decision proves right.
accuracy_equality_difference | Accuracy equality | The gap in how often decisions agree with the label.
treatment_equality_difference | Treatment equality | The gap in false negatives per false positive.
consistency | Consistency | How often a person's decision matches those of the most similar people.
scoring_rate | Scoring rate | The share of the group that scores better than the median of everyone.
auc | AUC | How often a person with a favourable label outscores one without.
mean_score_positive | Balance, positive class | The mean score of those with a favourable label.
mean_score_negative | Balance, negative class | The mean score of those with an unfavourable label.
calibration | Calibration | Among people with like scores, the share with a favourable label.
"""

MEANINGS = {
    name: Meaning(title, text)
    for name, title, text in (line.split(" | ") for line in _TABLE.strip().split("\n"))
}
