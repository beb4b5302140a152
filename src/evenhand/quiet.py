"""The one place where the library touches the warnings filters, for libraries that have no other switch."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

#: The filters belong to the process, so two such blocks at once would leave one behind.
_LOCK = threading.RLock()


@contextmanager
def without_warnings(category: type[Warning] = Warning) -> Iterator[None]:
    with _LOCK, warnings.catch_warnings(action="ignore", category=category):
        yield


def without_convergence_warnings() -> AbstractContextManager[None]:
    from sklearn.exceptions import ConvergenceWarning

    return without_warnings(ConvergenceWarning)
