"""How many threads work, and work that runs ahead of its consumer."""

import collections
import functools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import threadpoolctl

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def usable_cores() -> int:
    """The job's share, by its affinity and its container's quota, and not the whole node."""
    import joblib

    return joblib.cpu_count()


def limited_threads() -> threadpoolctl.threadpool_limits:
    """One for BLAS, as our products are small and its threads spin; the share for OpenMP."""
    pools = threadpoolctl.ThreadpoolController()
    openmp = (pool["num_threads"] for pool in pools.select(user_api="openmp").info())
    return pools.limit(limits={"blas": 1, "openmp": min([usable_cores(), *openmp])})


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
