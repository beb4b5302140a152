"""Independent jobs side by side. ``n_jobs`` means what it does in joblib, which is loaded only if needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.progress import track

T = TypeVar("T")
R = TypeVar("R")

BATCH = 1 << 15  #: about as many rows as fit in the processor's cache
_FEW_ROWS = 2_000  #: up to here, a matrix is not shared among threads


def require_jobs(n_jobs: object) -> None:
    if n_jobs is not None and not (isinstance(n_jobs, int | np.integer) and n_jobs):
        raise InputError(f"{option('n_jobs')} must be a number of cores, or -1 for all; got {n_jobs!r}.")


def cores(n_jobs: int | None) -> int:
    """How many of this machine's cores ``n_jobs`` stands for."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    from joblib import cpu_count

    return max(1, cpu_count() + 1 + n_jobs)


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], task: str, n_jobs: int | None, prefer: str = "threads"
) -> list[R]:
    """``work`` on each item, in order, as steps of ``task``. It runs on the caller's joblib backend."""
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs, prefer=prefer, return_as="generator")
    return list(track(parallel(map(delayed(work), items)), task, len(items)))


def on_threads(work: Callable[[T], R], items: Sequence[T], task: str, n_jobs: int | None) -> Iterator[R]:
    """The same for short jobs that share memory. joblib polls every 10 ms, which these would feel."""
    return track(_mapped(work, items, min(len(items), cores(n_jobs))), task, len(items))


def in_batches(
    work: Callable[[np.ndarray], np.ndarray], inputs: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """``work`` on a matrix's rows, in batches that each thread gets as many of."""
    threads = cores(n_jobs) if len(inputs) > _FEW_ROWS else 1
    batches = np.array_split(inputs, threads * (len(inputs) // (threads * BATCH) + 1))
    return np.concatenate(list(_mapped(work, batches, threads)))


def _mapped(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    if threads <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:  # an error or an interrupt cancels the jobs not yet begun
        yield from pool.map(work, items)
