import threading

import pytest
from samples import SENSITIVE, applicants

import evenhand as eh
from evenhand import threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def test_jobs_run_at_once_keep_their_order_and_start_no_more_threads():
    meeting = threading.Barrier(2, timeout=10)

    def work(item):
        meeting.wait()
        return item, threads.free_threads()

    assert threads.side_by_side(work, "abcd", "") == [(letter, 1) for letter in "abcd"]


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.side_by_side(lambda item: 1 / item, [1, 0, 2], "")


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    X, y = applicants(3000)

    def results():
        examined = eh.examine(X.assign(good=y), SENSITIVE, "good=1")
        return eh.fit(X, y, SENSITIVE).to_dict(), examined.to_dict()

    together = results()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert results() == together
