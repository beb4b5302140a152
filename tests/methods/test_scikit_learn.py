"""scikit-learn's own checks, on the classes as they ship."""

import pytest
import sklearn
from sklearn.utils.estimator_checks import parametrize_with_checks

from evenhand.methods.registry import METHODS, make_method, method_class

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")

NEED_FAVORABLE = [name for name in METHODS if method_class(name).about.needs_favorable]
#: Each check that is expected to fail: for which methods, and why.
EXPECTED_FAILURES = {
    "check_classifiers_classes": (
        NEED_FAVORABLE,
        "it changes the labels between fits, and these methods must be told the favourable one",
    ),
    "check_sample_weight_equivalence_on_dense_data": (
        ["meta-fair", "reject-option", "equalized-odds", "calibrated-odds", "coscfair", "parity"],
        "it also shuffles the rows, which changes seeded splits and draws",
    ),
    "check_classifiers_train": (["coscfair"], "it wants 83% accuracy, which evening out the labels gives up"),
}
if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9):
    for check in (
        "check_dict_unchanged",
        "check_dont_overwrite_parameters",
        "check_dtype_object",
        "check_f_contiguous_array_estimator",
        "check_fit2d_predict1d",
        "check_methods_subset_invariance",
    ):
        EXPECTED_FAILURES[check] = (
            NEED_FAVORABLE,
            "its older versions have no label 1 to name as favourable",
        )
    EXPECTED_FAILURES["check_sample_weight_equivalence_on_dense_data"] = (
        list(METHODS),
        "its older versions make two classes of three by the first row, so the two fits get other labels",
    )


def for_checks(name):
    """The checks' tables have no groups, so their first column is cut in two."""
    favorable = 1 if method_class(name).about.needs_favorable else None
    return make_method(name, estimator="logistic", sensitive="x0>0.5", favorable=favorable)


def expected_failures(model):
    return {check: why for check, (names, why) in EXPECTED_FAILURES.items() if model.about.name in names}


@parametrize_with_checks(list(map(for_checks, METHODS)), expected_failed_checks=expected_failures)
def test_the_check_passes(estimator, check):
    check(estimator)
