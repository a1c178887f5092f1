"""The default method: trained by thinning under a Poisson loss, and good for any depth."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.coarsening import coarser_band
from hicarn_jax.contacts.decay import calibrated, coverage, distance_decay
from hicarn_jax.contacts.expected import pull_down_of
from hicarn_jax.methods.base import MIN_BINS, BandEnhancer, Estimate, Method, Metrics, Tree
from hicarn_jax.methods.devices import Arrays, Runner
from hicarn_jax.methods.multiscale.deep_pixels import lean_on_reads
from hicarn_jax.methods.multiscale.strips import Strips, rows_of
from hicarn_jax.methods.multiscale.sweeping import sweep, sweep_both_ways
from hicarn_jax.models.multiscale import BELOW, CELL, FARTHEST, Multiscale

if TYPE_CHECKING:
    import optax

_WINDOW = 640  # bins in a record
_BINS_PER_DRAW = 96
_VALIDATION_DRAWS = 4  # times as many, since one thinning's score is noisy
_TRUE_TO_SIZE, _NARROWING = 0.28, 0.1
_FINEST_SIMULATED = 1000  # made-up maps go down to 2 kb, and were measured to teach half of that
_NOMINAL_RESOLUTION = 10_000  # so that a depth is the count between bins 10 apart
_INPUTS = ("counts", "decay", "profile", "grain", "bin_size")


class MultiscaleMethod(Method):
    record_shapes: ClassVar = {"counts": (None, FARTHEST), "coverage": (None,), "resolution": (1,)}
    score = ("loss", -1)

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.data.rows <= 0 or config.data.rows % CELL:
            raise InputError(f"data.rows is a multiple of {CELL}, not {config.data.rows}.")
        if not 0 <= config.data.least_share < 0.85:
            raise InputError(f"data.least_share is 0 to 0.85, not {config.data.least_share}.")
        if (fine := config.model.fine_diagonals) not in (0, *range(5 * CELL, FARTHEST, CELL)):
            raise InputError(
                f"model.fine_diagonals is 0, or a multiple of {CELL} from {5 * CELL} to "
                f"{FARTHEST - CELL}; not {fine}."
            )
        self.has_errors = config.model.error_channels > 0
        self.network = Multiscale(**{**config.model.to_dict(), "dtype": self.dtype})

    def context_width(self, width: int) -> int:
        return max(FARTHEST, (-(-width // CELL) + 1) * CELL)

    @property
    def resolution_range(self) -> tuple[int, int]:
        data = self.config.data
        finest = min(data.resolution, _FINEST_SIMULATED) if data.simulated_mb else data.resolution
        return finest, data.resolution * max((1, *data.coarsen))

    @property
    def training_width(self) -> int:
        return FARTHEST * max((1, *self.config.data.coarsen))

    def records(
        self, piece: Band, weights: np.ndarray | None, rng: np.random.Generator, *, train: bool
    ) -> Iterator[Arrays]:
        from hicarn_jax.methods.multiscale.singletons import with_singletons

        piece = with_singletons(piece, rng)
        for factor in (1, *self.config.data.coarsen) if train else (1,):
            if factor == 1 or factor * piece.resolution <= self.resolution_range[1]:
                yield from _windows(coarser_band(piece, factor), 1 if train else _VALIDATION_DRAWS)

    def extra_records(self, rng: np.random.Generator) -> Iterator[Arrays]:
        from hicarn_jax.methods.multiscale.simulated_pieces import simulated_piece

        for _ in range(round(self.config.data.simulated_mb * 100 / _WINDOW)):
            for record in _windows(simulated_piece(_WINDOW, FARTHEST, rng), 1):
                # Drawn seldom, so that many can be had without crowding out real maps.
                yield {**record, "draws": np.asarray(1)}

    def example(self, record: Arrays, rng: np.random.Generator, *, train: bool) -> Arrays:
        from hicarn_jax.methods.multiscale.thinning import draw_artefact, training_pair

        data = self.config.data
        band, factors = Band(record["counts"], _NOMINAL_RESOLUTION), record["coverage"]
        if rng.random() < 0.5:
            band, factors = band.mirrored(), factors[::-1]
        artefact = draw_artefact(data.artefacts, rng) if train and data.artefacts else None
        shallow, target, exposure = training_pair(
            band,
            factors,
            rng,
            augment=train and data.augment,
            least_share=data.least_share,
            artefact=artefact,
        )
        rows = data.rows
        ends = sorted((0, len(band) - rows))
        start = int(rng.integers(ends[0] - 2 * CELL, ends[1] + 2 * CELL))
        # Deviance grows with the target's depth and falls with the input's: even that out.
        depth = max(shallow.depth, 1e-3)
        weight = max(band.depth - depth, 1) ** -0.7 * max(depth, 0.1) ** 0.2
        shallow = Band(shallow.counts, int(record["resolution"][0]))
        # Looking for a pull-down in every example would double the time to make one.
        strips = Strips.of(shallow, pull_down_of(shallow) if artefact == "pull-down" else None)
        return {
            "affinity": np.ones((rows, BELOW + FARTHEST), np.float32),
            **strips.cut(start, rows),
            "target": rows_of(target, start, rows),
            "exposure": rows_of(exposure * outer(shallow.mask, band.width), start, rows),
            "importance": np.asarray(weight, np.float32),
        }

    def depth_range(self, record_depths: np.ndarray) -> tuple[float, float]:
        from hicarn_jax.methods.multiscale.thinning import LARGEST_SHARE, SHALLOWEST

        return SHALLOWEST, LARGEST_SHARE * float(record_depths.max())

    def init(self, key: jax.Array, batch: Tree) -> tuple[Tree, Tree]:
        variables = self.network.init(key, *(batch[name] for name in _INPUTS))
        return {"network": variables["params"]}, {}

    def optimizer(self, steps_per_epoch: int) -> "optax.GradientTransformation":
        from hicarn_jax.methods.multiscale.optimizer import make_optimizer

        return make_optimizer(self.config.train, steps_per_epoch)

    def metrics(
        self, params: Tree, stats: Tree, constants: Tree, batch: Tree, *, train: bool
    ) -> tuple[Metrics, Tree]:
        rates, errors = (one[..., :-1] for one in self._outputs(params["network"], batch))
        target, exposure = batch["target"][..., :-1], batch["exposure"][..., :-1]
        expected, scored = rates * exposure + 1e-6, (exposure > 0) & (rates > 0)
        weights = _diagonal_weights(rates.shape[-1], self.config.data.diagonals)

        def mean(values: jax.Array) -> jax.Array:
            total = (jnp.where(scored, values, 0) * weights).mean(axis=(1, 2))
            return total * batch["importance"] * 10

        ratio = jnp.maximum(target, 1e-6) / expected
        loss = deviance = mean(2 * (target * jnp.log(ratio) - target + expected))
        if self.has_errors:
            # The rate is held still, so that the deviance alone decides it.
            shapes = jnp.where(scored, errors, 1) ** -2
            loss += 2 * mean(_spread_loss(target, jax.lax.stop_gradient(expected), shapes))
        return {"loss": loss, "deviance": deviance}, stats

    def enhancer(
        self, params: Tree, depth_range: tuple[float, float], *, paper_tiles: bool
    ) -> BandEnhancer:
        if paper_tiles:
            raise InputError("--paper_tiles is for hicarn1 and hicarn2; multiscale has no tiles.")

        @functools.cache
        def runner(layers: int) -> Runner:
            """With one layer, the rates, XLA leaves out the work for the errors."""

            def estimate(params: Tree, strip: Tree) -> jax.Array:
                return jnp.stack(self._outputs(params, strip)[:layers], axis=1)

            return Runner(estimate, params, cpu_batch=1, accelerator_batch=4)

        # The way back is paid for by what the far diagonals save.
        halo, run = self.network.halo, sweep_both_ways if self.network.fine_diagonals else sweep

        def enhance(band: Band, width: int, with_errors: bool) -> Estimate:
            pull_down = pull_down_of(band)
            layers = run(runner(1 + with_errors), Strips.of(band, pull_down), halo, width)
            rates = calibrated(layers[0], band.counts[:, :width])
            if pull_down:
                rates = pull_down.calibrated(rates, band.counts[:, :width])
            errors = _for_intervals(layers[1]) * rates if with_errors else None
            lean_on_reads(rates, errors, band)
            return Estimate(rates, errors)

        return enhance

    def _outputs(self, params: Tree, strip: Tree) -> list[jax.Array]:
        inputs = (strip[name] for name in _INPUTS)
        outputs: Tree = self.network.apply({"params": params}, *inputs, strip.get("affinity", 1.0))
        return [output[..., BELOW:] for output in outputs]


def _for_intervals(relative_errors: np.ndarray) -> np.ndarray:
    """Rare large misses inflate a fitted variance, the more so the smaller it is.

    This curve makes 90% intervals hold about 90%, on validation maps and simulated ones.
    """
    return relative_errors * (relative_errors / _TRUE_TO_SIZE) ** _NARROWING


def _spread_loss(counts: jax.Array, means: jax.Array, shapes: jax.Array) -> jax.Array:
    """Minus the log likelihood of a negative binomial, over that of a Poisson of the same mean."""
    gamma_part = jax.lax.lgamma(counts + shapes) - jax.lax.lgamma(shapes) - counts * jnp.log(shapes)
    return (counts + shapes) * jnp.log1p(means / shapes) - means - gamma_part


def _diagonal_weights(width: int, scored: int) -> np.ndarray:
    """Near pixels carry a map's structure; the first two diagonals are mostly artefact."""
    weights = 0.5 + 3 / (1 + np.arange(width) / 15)
    weights[:2] *= (0.1, 0.5)
    if 0 < scored < width:
        weights *= (np.arange(width) < scored) * (weights.sum() / weights[:scored].sum())
    return weights.astype(np.float32)


def _windows(piece: Band, repeats: int) -> Iterator[Arrays]:
    """Overlapping records that cover a piece."""
    band = Band(piece.counts[:, :FARTHEST], _NOMINAL_RESOLUTION)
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
                "resolution": np.array([piece.resolution], np.float32),
                "draws": np.asarray(draws * repeats),
                "depth": np.asarray(window.depth, np.float32),
            }
