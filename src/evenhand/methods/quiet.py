"""The one place that touches the warnings filters: scikit-learn tells of convergence only by a warning."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn.exceptions import ConvergenceWarning

#: The filters belong to the process, so two such blocks at once would leave one behind.
_LOCK = threading.RLock()


@contextmanager
def without_convergence_warnings() -> Iterator[None]:
    with _LOCK, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield
