"""The tf.data pipeline: shuffle the cached records, make examples of them, and batch."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

import jax
import numpy as np
import tensorflow as tf
from jax.experimental import multihost_utils

from hicarn_jax.methods.base import Method
from hicarn_jax.methods.devices import Arrays
from hicarn_jax.training.builder import HicRecords
from hicarn_jax.training.data import Data, Share, nth_example

# Or TensorFlow would take the memory that JAX needs.
tf.config.set_visible_devices([], "GPU")


class TfData(Data):
    def __init__(self, method: Method, cache_dir: Path) -> None:
        # One process builds the cache; the others then find it made.
        if jax.process_count() > 1:
            if jax.process_index() == 0:
                HicRecords(method, cache_dir).download_and_prepare()
            multihost_utils.sync_global_devices("dataset")
        builder = HicRecords(method, cache_dir)
        builder.download_and_prepare()
        self._method = method
        self._train = builder.as_dataset("train").cache()
        self._validation = builder.as_dataset("validation")
        sizes = self._train.map(lambda record: (record["draws"], record["depth"]))
        self.draws, self.depths = map(
            np.concatenate, zip(*sizes.batch(4096).as_numpy_iterator(), strict=True)
        )

    def batches(self, first_step: int, share: Share) -> Iterator[Arrays]:
        def is_ours(n: tf.Tensor, _: Arrays) -> tf.Tensor:
            return (n % share.batch_size >= share.start) & (n % share.batch_size < share.stop)

        return (
            self._train.flat_map(lambda one: tf.data.Dataset.from_tensors(one).repeat(one["draws"]))
            .shuffle(int(self.draws.sum()), seed=self._method.config.seed)
            .repeat()
            .enumerate()
            .skip(first_step * share.batch_size)
            .filter(is_ours)
            .map(self._example_op(), num_parallel_calls=self._method.config.data.workers or 2)
            .batch(share.stop - share.start)
            .prefetch(2)
            .as_numpy_iterator()
        )

    def validation_records(self) -> Sequence[Arrays]:
        return list(self._validation.as_numpy_iterator())

    def _example_op(self) -> tf.types.experimental.Callable:
        fields = list(self._train.element_spec)
        sample = nth_example(self._method, next(self._train.as_numpy_iterator()), 0, train=True)

        def make(n: int, *arrays: np.ndarray) -> list[np.ndarray]:
            record = dict(zip(fields, arrays, strict=True))
            return list(nth_example(self._method, record, int(n), train=True).values())

        def op(n: tf.Tensor, record: Arrays) -> dict[str, tf.Tensor]:
            kinds = [array.dtype for array in sample.values()]
            arrays = tf.numpy_function(
                make, [n, *(record[f] for f in fields)], kinds, stateful=False
            )
            return dict(zip(sample, arrays, strict=True))

        return op
