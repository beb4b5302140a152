"""Cores, threads and warnings."""

import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import pytest
from samples import SENSITIVE, applicants
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from evenhand.methods.registry import make_method

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
X, Y = applicants(6000)
NEW = applicants(12_000, seed=1)[0]


def train(name, size=6000, **settings):
    return make_method(name, sensitive=SENSITIVE, **settings).fit(X[:size], Y[:size])


@pytest.fixture
def started(monkeypatch):
    """The threads that Python starts during a test."""
    threads = []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: threads.append(self) or start(self))
    return threads


@pytest.mark.parametrize(
    ("name", "learner"),
    [("none", "forest"), ("reject-option", "boosting"), ("coscfair", "boosting"), ("parity", "boosting")],
)
def test_one_job_starts_no_thread_and_gives_the_same_model(name, learner, started):
    alone = train(name, estimator=learner, n_jobs=1).predict_proba(NEW)
    assert not started
    model = train(name, estimator=learner, n_jobs=3)
    assert started
    assert (model.predict_proba(NEW) == alone).all()


@pytest.mark.parametrize(("large", "n_jobs", "threads"), [(False, 3, 1), (True, 3, 3), (True, 1, 1)])
def test_only_a_large_boosting_fit_shares_threads(large, n_jobs, threads, monkeypatch):
    asked = []
    fit = lightgbm.train

    def spy(params, *arguments, **keywords):
        asked.append(params["num_threads"])
        return fit({**params, "num_threads": 1}, *arguments, **keywords)

    monkeypatch.setattr(lightgbm, "train", spy)
    monkeypatch.setattr("evenhand.methods.learners.boosting.is_large", lambda rows: large)
    train("none", 500, n_jobs=n_jobs)
    assert asked == [threads]


@pytest.mark.parametrize("name", ["coscfair", "reject-option"])
def test_a_callers_estimator_stays_on_the_callers_thread(name, started):
    train(name, 900, estimator=LogisticRegression())
    assert not started


def test_a_count_of_cores_that_means_nothing_is_refused():
    with pytest.raises(eh.InputError, match="n_jobs="):
        train("none", n_jobs=0)
    with pytest.raises(eh.InputError, match="n_jobs="):
        eh.compare(X, Y, SENSITIVE, n_jobs=0)
    with pytest.raises(eh.InputError, match="n_jobs="):
        eh.examine(X, SENSITIVE, n_jobs=1.5)


def test_a_predictor_serves_several_threads_and_can_be_pickled():
    predictor = train("none").predictor_

    def answers(job):
        if job % 2:
            return eh.main_reasons(predictor, NEW[:40]).to_numpy().tolist()
        return predictor.predict_proba(NEW if job % 4 else NEW[:40]).tolist()

    expected = list(map(answers, range(4)))
    predictor = pickle.loads(pickle.dumps(predictor))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, range(24))) == expected * 6


def test_fits_on_several_threads_leave_the_warnings_filters_alone():
    def fit(name):
        return make_method(name, estimator="logistic", sensitive=SENSITIVE)._train(X[:2000], Y[:2000])

    names = ["none", "meta-fair", "class-balancing", "massaging"]
    list(map(fit, names))  # importing a library may add filters
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fit, names * 3))
    assert warnings.filters == before


def test_a_degenerate_result_is_a_note_and_only_fit_warns_of_it(monkeypatch):
    monkeypatch.setattr("evenhand.methods.learners.logistic._MAX_STEPS", 1)
    model = eh.RejectOptionClassifier("logistic", sensitive=SENSITIVE)
    with warnings.catch_warnings(action="error"):
        assert model._train(X, Y).notes_ == ["The logistic regression did not converge."]
    with pytest.warns(eh.EvenhandWarning, match="did not converge") as raised:
        model.fit(X, Y)
    assert [warning.filename for warning in raised] == [__file__]
