"""Batches from records in memory, for machines that have no TensorFlow."""

import functools
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from hicarn_jax.common.threads import limited_threads, map_ahead
from hicarn_jax.methods.base import Method
from hicarn_jax.methods.devices import Arrays, stack
from hicarn_jax.training.data import Data, Share, nth_example
from hicarn_jax.training.pieces import split_pieces, split_records

_worker_data: "NumpyData"


class NumpyData(Data):
    def __init__(self, method: Method, train: list[Arrays], validation: list[Arrays]) -> None:
        self._method, self._records = method, {"train": train, "validation": validation}
        self.draws = np.array([record["draws"] for record in self._records["train"]])
        self.depths = np.array([record["depth"] for record in self._records["train"]])
        self._epoch = np.arange(len(self.draws)).repeat(self.draws)

    @classmethod
    def of(cls, method: Method) -> "NumpyData":
        """From the files that the method's config names."""
        splits = split_pieces(method.config).items()
        return cls(method, **{name: list(split_records(method, one, name)) for name, one in splits})

    def batches(self, first_step: int, share: Share) -> Iterator[Arrays]:
        steps, workers = itertools.count(first_step), self._method.config.data.workers
        if not workers:
            return map_ahead(functools.partial(self.batch, share), steps, 2)
        # Spawned, because forking a process that runs JAX can deadlock.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _adopt, (self,))
        return map_ahead(functools.partial(_worker_batch, share), steps, 2 * workers, pool)

    def batch(self, share: Share, step: int) -> Arrays:
        examples = []
        for n in range(step * share.batch_size + share.start, step * share.batch_size + share.stop):
            epoch, place = divmod(n, len(self._epoch))
            order = _shuffled(len(self._epoch), self._method.config.seed, epoch)
            record = self._records["train"][self._epoch[order[place]]]
            examples.append(nth_example(self._method, record, n, train=True))
        return stack(examples)

    def validation_records(self) -> Sequence[Arrays]:
        return self._records["validation"]


@functools.lru_cache(maxsize=4)
def _shuffled(length: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(length)


def _adopt(data: NumpyData) -> None:
    global _worker_data
    _worker_data = data
    limited_threads()
    # A scheduler signals the whole job, but the trainer needs batches until it has saved.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _worker_batch(share: Share, step: int) -> Arrays:
    return _worker_data.batch(share, step)
