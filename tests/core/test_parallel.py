import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import SENSITIVE, applicants

import evenhand as eh
from evenhand.parallel import in_parallel, on_threads


@pytest.mark.parametrize("run", [in_parallel, on_threads])
def test_jobs_run_at_once_and_keep_their_order(run):
    meeting = threading.Barrier(2, timeout=10)

    def work(item):
        meeting.wait()
        return item

    assert list(run(work, "abcd", "", 2)) == list("abcd")


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(on_threads(lambda item: 1 / item, [1, 0, 2], "", 2))


def test_results_depend_neither_on_n_jobs_nor_on_other_threads():
    X, y = applicants(3000)

    def results(n_jobs):
        examined = eh.examine(X.assign(good=y), SENSITIVE, "good=1", n_jobs=n_jobs)
        return eh.fit(X, y, SENSITIVE, n_jobs=n_jobs).to_dict(), examined.to_dict()

    alone = results(1)
    filters = list(warnings.filters)
    assert results(2) == alone
    assert warnings.filters == filters
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(results, [1, 2])) == [alone, alone]
