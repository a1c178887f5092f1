"""What the one trainer and the one enhancer ask of a method."""

import abc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band
from hicarn_jax.methods.devices import Arrays

if TYPE_CHECKING:
    import optax

DEVICE_AXIS = "devices"
MIN_BINS = 40  # mappable bins; a shorter contig gives too little to estimate its decay from

Tree = Any
Metrics = dict[str, jax.Array]


class Estimate(NamedTuple):
    """Arrays in the shape of a band."""

    rates: np.ndarray
    errors: np.ndarray | None = None  # standard errors of the rates


BandEnhancer = Callable[[Band, int, bool], Estimate]


class Method(abc.ABC):
    """Data goes from a piece of a map to records, which are cached, and on to examples.

    A record has `draws`, the number of examples that it gives in an epoch, and `depth`, that
    of the deepest input it can give. `params["network"]` is the part that enhances.
    """

    # The shape of each of a record's float32 arrays. None is any length.
    record_shapes: ClassVar[dict[str, tuple[int | None, ...]]]
    # The metric that picks the best checkpoint, and its sign: 1 if higher is better.
    score: ClassVar[tuple[str, int]]
    has_errors = False  # whether its enhancer can give standard errors

    def __init__(self, config: ConfigDict) -> None:
        if config.model.dtype not in ("float32", "bfloat16"):
            raise InputError(f"model.dtype is float32 or bfloat16, not {config.model.dtype!r}.")
        self.config = config
        self.dtype = jnp.dtype(config.model.dtype)

    @abc.abstractmethod
    def context_width(self, width: int) -> int:
        """The diagonals to read in order to predict the first `width`."""

    @property
    def resolution_range(self) -> tuple[int, int]:
        """The finest and the coarsest bins that training with this config teaches."""
        return self.config.data.resolution, self.config.data.resolution

    @property
    @abc.abstractmethod
    def training_width(self) -> int:
        """The diagonals to read for `records`."""

    @abc.abstractmethod
    def records(
        self, piece: Band, weights: np.ndarray | None, rng: np.random.Generator, *, train: bool
    ) -> Iterator[Arrays]:
        """`weights` balance the piece, if its file has any."""

    def file_records(self, path: Path) -> Iterator[Arrays]:
        """Records from an .npz file of ready-made tiles."""
        raise InputError(f"{path} holds tiles, but {self.config.method} trains on maps of reads.")

    def extra_records(self, rng: np.random.Generator) -> Iterator[Arrays]:
        """Training records that come from no file."""
        return iter(())

    @abc.abstractmethod
    def example(self, record: Arrays, rng: np.random.Generator, *, train: bool) -> Arrays:
        """Arrays of fixed shapes."""

    @abc.abstractmethod
    def depth_range(self, record_depths: np.ndarray) -> tuple[float, float]:
        """The depths of input that training on such records covers."""

    @abc.abstractmethod
    def init(self, key: jax.Array, batch: Tree) -> tuple[Tree, Tree]:
        """Parameters, and batch statistics."""

    def constants(self) -> Tree:
        """Arrays that the loss needs and training does not change."""
        return {}

    @abc.abstractmethod
    def optimizer(self, steps_per_epoch: int) -> "optax.GradientTransformation": ...

    @abc.abstractmethod
    def metrics(
        self, params: Tree, stats: Tree, constants: Tree, batch: Tree, *, train: bool
    ) -> tuple[Metrics, Tree]:
        """Each example's `loss` and other figures, and the new batch statistics. Pure."""

    @abc.abstractmethod
    def enhancer(
        self, params: Tree, depth_range: tuple[float, float], *, paper_tiles: bool
    ) -> BandEnhancer:
        """From a band of reads, a width, and whether to give errors, to that many diagonals."""
