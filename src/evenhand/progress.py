"""How long work reports its progress. Nothing is shown unless a caller listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call ``listener(task, done, total)`` for each step of the work done inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[T], task: str, total: int) -> Iterator[T]:
    """Pass the items on, and report each as one step of ``task``."""
    listener = _listener.get() or (lambda *_: None)
    listener(task, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        listener(task, min(done, total - 1), total)
    listener(task, total, total)
