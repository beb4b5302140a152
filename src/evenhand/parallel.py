"""Independent jobs side by side, through joblib."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from evenhand.progress import track

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], task: str, n_jobs: int | None, prefer: str = "threads"
) -> list[R]:
    """``work`` on each item, in order, as steps of ``task``. Each job should use one core itself."""
    parallel = Parallel(n_jobs, prefer=prefer, return_as="generator")
    return list(track(parallel(map(delayed(work), items)), task, len(items)))
