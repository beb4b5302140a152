"""Independent jobs side by side.

Whole jobs on threads of their own beat many threads inside one small job. LightGBM's threads also wait
for each other by spinning, which makes a small fit tens of times slower on a busy machine.
"""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from evenhand.progress import track

T = TypeVar("T")
R = TypeVar("R")


def free_threads() -> int:
    """How many threads this one may start. A job that already runs beside others starts none."""
    from joblib import cpu_count

    if threading.current_thread() is not threading.main_thread():
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "")  # as joblib sets it in its workers
    return max(1, min(cpu_count(), int(limit))) if limit.isdecimal() else cpu_count()


def side_by_side(work: Callable[[T], R], items: Sequence[T], task: str, *, apart: bool = False) -> list[R]:
    """``work`` on each item, as steps of ``task``. Jobs that use all cores themselves are run ``apart``."""
    workers = 1 if apart else min(len(items), free_threads())
    if workers <= 1:
        return list(track(map(work, items), task, len(items)))
    with warnings.catch_warnings():  # jobs that filter warnings at the same time would leave a filter behind
        pool = ThreadPoolExecutor(workers)
        try:
            return list(track(pool.map(work, items), task, len(items)))
        finally:
            pool.shutdown(cancel_futures=True)
