"""What the loop asks of its data, and the way from records to examples."""

import abc
import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.methods.base import Method
from hicarn_jax.methods.devices import Arrays


@dataclasses.dataclass(frozen=True)
class Share:
    """The places, in every batch of `batch_size`, that one process fills."""

    batch_size: int
    start: int
    stop: int

    @classmethod
    def of(cls, batch_size: int, process: int, processes: int) -> "Share":
        if batch_size < processes:
            raise InputError(f"train.batch_size is {batch_size}: less than one for each process.")
        return cls(
            batch_size, batch_size * process // processes, batch_size * (process + 1) // processes
        )


class Data(abc.ABC):
    """The n-th example depends on the seed and on n alone, so a run can resume anywhere."""

    draws: np.ndarray  # of each training record
    depths: np.ndarray

    @abc.abstractmethod
    def batches(self, first_step: int, share: Share) -> Iterator[Arrays]:
        """Training batches, without end."""

    @abc.abstractmethod
    def validation_records(self) -> Sequence[Arrays]: ...


def nth_example(method: Method, record: Arrays, n: int, *, train: bool) -> Arrays:
    # Validation ignores the seed, so that runs can be compared.
    entropy = [method.config.seed, 1, n] if train else [0, 2, n]
    return method.example(record, np.random.default_rng(entropy), train=train)


def validation_examples(method: Method, data: Data) -> list[Arrays]:
    draws = [record for record in data.validation_records() for _ in range(int(record["draws"]))]
    return [nth_example(method, record, n, train=False) for n, record in enumerate(draws)]
