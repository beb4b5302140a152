"""Scoring on several threads. Few rows are scored on one, and so never wait for joblib to load."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

BATCH = 1 << 15  #: about as many rows as fit in the processor's cache


def cores(n_jobs: int | None) -> int:
    """How many of this machine's cores ``n_jobs`` stands for."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    from joblib import cpu_count

    return max(1, cpu_count() + 1 + n_jobs)


def on_threads(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """``work`` on each item, in order and in this process, whatever joblib's backend is."""
    if threads == 1:
        return map(work, items)
    from joblib import Parallel, delayed

    return Parallel(threads, require="sharedmem", return_as="generator")(map(delayed(work), items))


def in_batches(work: Callable[[np.ndarray], np.ndarray], inputs: np.ndarray, threads: int) -> np.ndarray:
    """``work`` on a matrix's rows, in batches that each thread gets as many of."""
    batches = np.array_split(inputs, threads * (len(inputs) // (threads * BATCH) + 1))
    return np.concatenate(list(on_threads(work, batches, threads)))
