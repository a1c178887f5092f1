"""The default method: trained by thinning under a Poisson loss, and good for any depth."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.decay import calibrated, coverage, distance_decay
from hicarn_jax.devices import Arrays, Runner
from hicarn_jax.methods.base import MIN_BINS, BandEnhancer, Method, Metrics, Tree
from hicarn_jax.methods.strips import Strips, rows_of
from hicarn_jax.models.multiscale import BELOW, CELL, FARTHEST, Multiscale

if TYPE_CHECKING:
    import optax

_WINDOW = 640  # bins in a record
_BINS_PER_DRAW = 96
_VALIDATION_DRAWS = 4  # times as many, since one thinning's score is noisy
_STRIP_ROWS = 1024
_NOMINAL_RESOLUTION = 10_000  # the network knows only bins, so records carry none


class MultiscaleMethod(Method):
    record_shapes: ClassVar = {"counts": (None, FARTHEST), "coverage": (None,)}
    score = ("loss", -1)

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.data.rows <= 0 or config.data.rows % CELL:
            raise InputError(f"data.rows is a multiple of {CELL}, not {config.data.rows}.")
        self.network = Multiscale(**{**config.model.to_dict(), "dtype": self.dtype})

    def context_width(self, width: int) -> int:
        return max(FARTHEST, (-(-width // CELL) + 1) * CELL)

    @property
    def training_width(self) -> int:
        return FARTHEST * max((1, *self.config.data.coarsen))

    def records(
        self, piece: Band, weights: np.ndarray | None, rng: np.random.Generator, *, train: bool
    ) -> Iterator[Arrays]:
        from hicarn_jax.methods.singletons import with_singletons

        piece = with_singletons(piece, rng)
        for factor in (1, *self.config.data.coarsen) if train else (1,):
            counts = piece.coarsened(factor).counts[:, :FARTHEST]
            yield from _windows(counts, 1 if train else _VALIDATION_DRAWS)

    def extra_records(self, rng: np.random.Generator) -> Iterator[Arrays]:
        from hicarn_jax.contacts.simulator import simulate_chromosome

        for _ in range(round(self.config.data.simulated_mb * 100 / _WINDOW)):
            # Finer bins too, of which there are few real maps deep enough to learn from.
            resolution = int(rng.choice((10_000, 5000, 2000), p=(0.75, 0.17, 0.08)))
            truth = simulate_chromosome(
                _WINDOW,
                rng,
                depth=np.exp(rng.uniform(np.log(30), np.log(600))) * resolution / 10_000,
                resolution=resolution,
                loops_per_mb=max(0, rng.uniform(-1, 5)),
                unevenness=rng.uniform(0.1, 0.35),
            )
            rates = truth.rates.counts[:, :FARTHEST]
            # Real rates are never smooth to the pixel.
            rough = rates * rng.lognormal(0, rng.uniform(0.02, 0.12), rates.shape)
            for record in _windows(rng.poisson(rough).astype(np.float32), 1):
                # Drawn seldom, so that many can be had without crowding out real maps.
                yield {**record, "draws": np.asarray(1)}

    def example(self, record: Arrays, rng: np.random.Generator, *, train: bool) -> Arrays:
        from hicarn_jax.methods.thinning import split_reads

        band, factors = Band(record["counts"], _NOMINAL_RESOLUTION), record["coverage"]
        if rng.random() < 0.5:
            band, factors = band.mirrored(), factors[::-1]
        shallow, target, exposure = split_reads(
            band, factors, rng, augment=train and self.config.data.augment
        )
        rows = self.config.data.rows
        ends = sorted((0, len(band) - rows))
        start = int(rng.integers(ends[0] - 2 * CELL, ends[1] + 2 * CELL))
        # Deviance grows with the target's depth and falls with the input's: even that out.
        depth = max(shallow.depth, 1e-3)
        weight = max(band.depth - depth, 1) ** -0.7 * max(depth, 0.1) ** 0.2
        return {
            **Strips.of(shallow).cut(start, rows),
            "target": rows_of(target, start, rows),
            "exposure": rows_of(exposure * outer(shallow.mask, band.width), start, rows),
            "importance": np.asarray(weight, np.float32),
        }

    def depth_range(self, record_depths: np.ndarray) -> tuple[float, float]:
        from hicarn_jax.methods.thinning import LARGEST_SHARE, SHALLOWEST

        return SHALLOWEST, LARGEST_SHARE * float(record_depths.max())

    def init(self, key: jax.Array, batch: Tree) -> tuple[Tree, Tree]:
        variables = self.network.init(key, batch["counts"], batch["decay"], batch["profile"])
        return {"network": variables["params"]}, {}

    def optimizer(self, steps_per_epoch: int) -> "optax.GradientTransformation":
        import optax

        train = self.config.train
        steps = max(train.epochs * steps_per_epoch, 2)
        rate = optax.warmup_cosine_decay_schedule(
            0, train.learning_rate, max(steps // 30, 1), steps
        )
        adamw = optax.adamw(
            rate,
            b2=0.99,
            weight_decay=train.weight_decay,
            mask=lambda params: jax.tree.map(lambda leaf: leaf.ndim > 1, params),
        )
        return optax.chain(optax.clip_by_global_norm(1.0), adamw)

    def metrics(
        self, params: Tree, stats: Tree, constants: Tree, batch: Tree, *, train: bool
    ) -> tuple[Metrics, Tree]:
        rates = self._rates(params["network"], batch)[..., :-1]
        target, exposure = batch["target"][..., :-1], batch["exposure"][..., :-1]
        expected, scored = rates * exposure + 1e-6, (exposure > 0) & (rates > 0)
        ratio = jnp.maximum(target, 1e-6) / expected
        deviance = jnp.where(scored, 2 * (target * jnp.log(ratio) - target + expected), 0)
        loss = (deviance * _diagonal_weights(rates.shape[-1])).mean(axis=(1, 2))
        return {"loss": loss * batch["importance"] * 10}, stats

    def enhancer(
        self, params: Tree, depth_range: tuple[float, float], *, paper_tiles: bool
    ) -> BandEnhancer:
        if paper_tiles:
            raise InputError("--paper_tiles is for hicarn1 and hicarn2; multiscale has no tiles.")
        runner = Runner(self._rates, params, cpu_batch=1, accelerator_batch=4)
        halo = self.network.halo

        def enhance(band: Band, width: int) -> np.ndarray:
            strips, rates = Strips.of(band), np.zeros((len(band), width), np.float32)
            # Wide bands get shorter strips, to bound the memory.
            rows = max(_STRIP_ROWS * FARTHEST // band.width // CELL * CELL, 4 * halo)
            starts = [at for at in range(0, len(band), rows) if band.mask[at : at + rows].any()]
            outputs = runner.map(strips.cut(start - halo, rows + 2 * halo) for start in starts)
            for start, output in zip(starts, outputs, strict=True):
                core = rates[start : start + rows]
                core[:] = output[halo : halo + len(core), :width]
            return calibrated(rates, band.counts[:, :width])

        return enhance

    def _rates(self, params: Tree, strip: Tree) -> jax.Array:
        inputs = strip["counts"], strip["decay"], strip["profile"]
        return jnp.asarray(self.network.apply({"params": params}, *inputs))[..., BELOW:]


def _diagonal_weights(width: int) -> np.ndarray:
    """Near pixels carry a map's structure; the first two diagonals are mostly artefact."""
    weights = 0.5 + 3 / (1 + np.arange(width) / 15)
    weights[:2] *= (0.1, 0.5)
    return weights.astype(np.float32)


def _windows(counts: np.ndarray, repeats: int) -> Iterator[Arrays]:
    """Overlapping records that cover a piece."""
    band = Band(counts, _NOMINAL_RESOLUTION)
    spare = max(len(band) - _WINDOW, 0)
    starts = np.linspace(0, spare, -(-spare // (_WINDOW - FARTHEST)) + 1).astype(int)
    draws = max(1, round(len(band) / len(starts) / _BINS_PER_DRAW))
    for start in starts:
        window = band.crop(start, start + _WINDOW)
        if window.mask.sum() >= MIN_BINS and window.depth > 0:
            far = (np.arange(FARTHEST) >= 1).astype(np.float32)
            yield {
                "counts": window.counts,
                "coverage": coverage(window, distance_decay(window), trust=far),
                "draws": np.asarray(draws * repeats),
                "depth": np.asarray(window.depth, np.float32),
            }
