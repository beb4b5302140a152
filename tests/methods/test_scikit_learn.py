"""scikit-learn's own checks, on the classes as they ship."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from evenhand.methods.registry import METHODS, make_method, method_class

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")

#: Each check that is expected to fail: for which methods, and why.
EXPECTED_FAILURES = {
    "check_classifiers_classes": (
        [name for name in METHODS if method_class(name).about.needs_favorable],
        "it changes the labels between fits, and these methods must be told the favourable one",
    ),
    "check_sample_weight_equivalence_on_dense_data": (
        ["meta-fair", "reject-option", "equalized-odds", "calibrated-odds", "coscfair", "parity"],
        "it also shuffles the rows, which changes seeded splits and draws",
    ),
    "check_classifiers_train": (["coscfair"], "it wants 83% accuracy, which evening out the labels gives up"),
}


def for_checks(name):
    """The checks' tables have no groups, so their first column is cut in two."""
    favorable = 1 if method_class(name).about.needs_favorable else None
    return make_method(name, estimator="logistic", sensitive="x0>0.5", favorable=favorable)


def expected_failures(model):
    return {check: why for check, (names, why) in EXPECTED_FAILURES.items() if model.about.name in names}


@parametrize_with_checks(list(map(for_checks, METHODS)), expected_failed_checks=expected_failures)
def test_the_check_passes(estimator, check):
    check(estimator)
