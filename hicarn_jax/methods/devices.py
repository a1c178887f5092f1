"""Runs a network over many inputs, on every local device."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np
from flax import jax_utils

from hicarn_jax.common.threads import map_ahead, usable_cores

Arrays = dict[str, np.ndarray]

_MOST_THREADS = 8  # each holds a batch's activations
# Higher levels take a third longer to compile, and run no faster.
_CPU_OPTIONS = {"xla_backend_optimization_level": 1}


class Runner:
    """`network(params, inputs)` under `pmap`, compiled once for each shape of input."""

    def __init__(
        self,
        network: Callable[[Any, Any], jax.Array],
        params: Any,
        *,
        cpu_batch: int,
        accelerator_batch: int,
    ) -> None:
        on_cpu = jax.default_backend() == "cpu"
        self._shape = (jax.local_device_count(), cpu_batch if on_cpu else accelerator_batch)
        # XLA gives one convolution one core, so a CPU needs a batch in flight for each core.
        self._threads = min(usable_cores(), _MOST_THREADS) if on_cpu else 2
        # Tracing is a quarter faster if each NumPy function is not a program of its own.
        self._network = jax.pmap(jax.disable_jit()(network), devices=jax.local_devices())
        self._params = jax_utils.replicate(params)
        self._compiled: dict[tuple, jax.stages.Compiled] = {}
        self._options: Any = _CPU_OPTIONS if on_cpu else None
        self._compiling = threading.Lock()

    def map(self, inputs: Iterable[Arrays]) -> Iterator[np.ndarray]:
        """The output for each input, in order. Inputs have no batch axis."""
        remaining, size = iter(inputs), self._shape[0] * self._shape[1]
        groups = iter(lambda: list(itertools.islice(remaining, size)), [])
        for outputs in map_ahead(self._run, groups, self._threads):
            yield from outputs

    def _run(self, group: list[Arrays]) -> np.ndarray:
        batch = split_for_devices(stack(group), *self._shape)
        shapes = tuple(array.shape for array in batch.values())
        with self._compiling:
            if shapes not in self._compiled:
                lowered = self._network.lower(self._params, batch)
                self._compiled[shapes] = lowered.compile(self._options)
        result = np.asarray(self._compiled[shapes](self._params, batch))
        return result.reshape(-1, *result.shape[2:])[: len(group)]


def stack(examples: list[Arrays]) -> Arrays:
    return {name: np.stack([example[name] for example in examples]) for name in examples[0]}


def split_for_devices(batch: Arrays, devices: int, each: int) -> Arrays:
    """Gives arrays the leading axes (devices, each), repeating examples to fill them."""

    def split(array: np.ndarray) -> np.ndarray:
        shape = (devices, each, *array.shape[1:])
        return array.reshape(shape) if len(array) == devices * each else np.resize(array, shape)

    return {name: split(array) for name, array in batch.items()}
