"""Work that runs ahead of its consumer, with a bound on how far."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import threadpoolctl

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """On a cluster this is the job's share, not the whole node."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def single_threaded_blas() -> threadpoolctl.threadpool_limits:
    """Our NumPy products are small, and BLAS threads that spin after them starve other work."""
    return threadpoolctl.threadpool_limits(1, "blas")


def map_ahead(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    ahead: int,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Like `map`, with up to `ahead` further results in the making. Shuts `executor` down."""
    pool = executor or ThreadPoolExecutor(ahead)
    pending: collections.deque[Future[Result]] = collections.deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
