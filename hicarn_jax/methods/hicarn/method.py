"""HiCARN-1 and HiCARN-2 as published."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from hicarn_jax.common.arrays import ratio
from hicarn_jax.common.errors import InputError
from hicarn_jax.contacts.band import Band, pixel_weights
from hicarn_jax.contacts.decay import calibrated
from hicarn_jax.contacts.expected import balanced, pull_down_of
from hicarn_jax.contacts.pull_down import PROTOCOLS
from hicarn_jax.methods.base import DEVICE_AXIS, BandEnhancer, Estimate, Method, Metrics, Tree
from hicarn_jax.methods.devices import Arrays, Runner
from hicarn_jax.methods.hicarn import losses, tile_records
from hicarn_jax.methods.hicarn.tiles import OVERLAPPING_STRIDE, TILE, Compaction, Tiling, cut
from hicarn_jax.methods.hicarn.vgg_weights import load_vgg_weights
from hicarn_jax.models.discriminator import Discriminator
from hicarn_jax.models.generator import Generator
from hicarn_jax.models.vgg import VGG16

if TYPE_CHECKING:
    import optax

_SATURATING = (0.9, 0.99)


def paper_schedule(rate: float, steps_per_epoch: int, decay_every: int) -> "optax.Schedule":
    """`rate * 0.1 ** (epoch // decay_every)`."""
    import optax

    return optax.exponential_decay(rate, decay_every * steps_per_epoch, 0.1, staircase=True)


class Hicarn1Method(Method):
    record_shapes: ClassVar = {"low": (TILE, TILE), "high": (TILE, TILE)}
    score = ("ssim", 1)

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.network = Generator(config.model.channels, config.model.blocks, self.dtype)

    def context_width(self, width: int) -> int:
        # The farthest tiles reach two tiles past the band, and more across dropped bins.
        return width + 3 * TILE

    @property
    def training_width(self) -> int:
        return self.context_width(tile_records.REACH)

    def records(
        self, piece: Band, weights: np.ndarray | None, rng: np.random.Generator, *, train: bool
    ) -> Iterator[Arrays]:
        data = self.config.data
        return tile_records.tile_records(piece, weights, data, data.copies if train else 1, rng)

    def file_records(self, path: Path) -> Iterator[Arrays]:
        return tile_records.published_records(path, self.config.data)

    def example(self, record: Arrays, rng: np.random.Generator, *, train: bool) -> Arrays:
        # Records hold the upper triangle; the lower one's tiles are their transposes.
        flip = train and rng.random() < 0.5
        return {
            name: (record[name].T if flip else record[name])[..., None] for name in ("low", "high")
        }

    def depth_range(self, record_depths: np.ndarray) -> tuple[float, float]:
        known = record_depths[record_depths > 0]
        if not len(known):
            return published_depths(self.config.data.ratio)
        shallowest, deepest = np.percentile(known, (1, 99))
        return float(shallowest), float(deepest)

    def init(self, key: jax.Array, batch: Tree) -> tuple[Tree, Tree]:
        return {"network": self.network.init(key, batch["low"])["params"]}, {}

    def constants(self) -> Tree:
        loss = self.config.loss
        local = Path(self.config.data_dir, Path(loss.vgg_weights).expanduser())
        return load_vgg_weights(local if loss.vgg_weights else None) if loss.perceptual else {}

    def optimizer(self, steps_per_epoch: int) -> "optax.GradientTransformation":
        import optax

        train = self.config.train
        return optax.adam(paper_schedule(train.learning_rate, steps_per_epoch, train.decay_every))

    def metrics(
        self, params: Tree, stats: Tree, constants: Tree, batch: Tree, *, train: bool
    ) -> tuple[Metrics, Tree]:
        fake = self._generate(params["network"], batch)
        return self._generator_metrics(fake, batch["high"], constants, train), stats

    def enhancer(
        self, params: Tree, depth_range: tuple[float, float], *, paper_tiles: bool
    ) -> BandEnhancer:
        runner = Runner(self._generate, params, cpu_batch=2, accelerator_batch=256)
        data, stride = self.config.data, TILE if paper_tiles else OVERLAPPING_STRIDE

        def enhance(band: Band, width: int, with_errors: bool) -> Estimate:
            if pull_down_of(band):
                raise InputError(
                    f"this map looks like one from {PROTOCOLS}, which {self.config.method} cannot "
                    "balance. Use the default model."
                )
            weights = tile_records.shallow_weights(band)
            even, multipliers = balanced(band, weights), pixel_weights(weights, width)
            compaction, counts = Compaction.of(even), band.counts[:, :width]
            if len(compaction.kept) < TILE:
                return Estimate(counts.copy())
            depth = max(even.depth, 1e-3)
            scale = float(np.clip(depth, *depth_range)) / depth  # into the range that it saw
            low = even.counts * np.float32(scale / data.input_clamp)
            tiling = Tiling(len(compaction.kept), width, stride)
            tiles = cut(compaction.apply(np.minimum(low, 1)), tiling.corners, tiling.reach)
            outputs = runner.map({"low": tile[..., None]} for tile in tiles)
            high = compaction.undo(tiling.paste(output[..., 0] for output in outputs))

            low, even_bins = low[:, :width], multipliers > 0
            # The network's target holds its input's reads, noise and all. The others give the rate.
            seen = np.minimum(low, 1) * (data.input_clamp if data.ratio > 1 else 0)
            unseen = np.maximum(high * data.target_clamp - seen, 0)
            rates = ratio(unseen / (max(data.ratio - 1, 1) * scale), multipliers)
            # Near the clamp the network gives only a lower bound, so larger counts take over.
            own = np.where(even_bins & (low < 1), np.interp(high, _SATURATING, (0, 1)), 1)
            rates += own * np.maximum(counts - rates, 0)
            return Estimate(calibrated(rates, counts))

        return enhance

    def _generate(self, params: Tree, batch: Tree) -> jax.Array:
        return jnp.asarray(self.network.apply({"params": params}, batch["low"]))

    def _generator_metrics(
        self, fake: jax.Array, real: jax.Array, vgg: Tree, train: bool
    ) -> Metrics:
        weights = self.config.loss
        terms = {
            "mse": losses.mean_squared_error(fake, real),
            "total_variation": losses.total_variation(fake),
        }
        loss = terms["mse"] + weights.total_variation * terms["total_variation"]
        if weights.perceptual:
            features = (
                jnp.asarray(VGG16(self.dtype).apply({"params": vgg}, x)) for x in (fake, real)
            )
            terms["perceptual"] = losses.mean_squared_error(*features)
            loss += weights.perceptual * terms["perceptual"]
        if not train:
            terms["ssim"] = losses.ssim(fake, real)
        return {**terms, "generator_loss": loss, "loss": loss}


class Hicarn2Method(Hicarn1Method):
    """One gradient serves both players: each one's loss sees the other as a constant."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.discriminator = Discriminator(
            config.model.discriminator_channels, DEVICE_AXIS, self.dtype
        )

    def init(self, key: jax.Array, batch: Tree) -> tuple[Tree, Tree]:
        params, _ = super().init(key, batch)
        variables = self.discriminator.init(jax.random.fold_in(key, 1), batch["high"], train=False)
        return {**params, "discriminator": variables["params"]}, variables["batch_stats"]

    def metrics(
        self, params: Tree, stats: Tree, constants: Tree, batch: Tree, *, train: bool
    ) -> tuple[Metrics, Tree]:
        def judge(critic: Tree, stats: Tree, tiles: jax.Array) -> tuple[jax.Array, Tree]:
            verdict, updated = self.discriminator.apply(
                {"params": critic, "batch_stats": stats},
                tiles,
                train=train,
                present=batch["present"],
                mutable=["batch_stats"],
            )
            return verdict, updated["batch_stats"]

        critic, fake = params["discriminator"], self._generate(params["network"], batch)
        terms = self._generator_metrics(fake, batch["high"], constants, train)
        fooled = losses.with_limited_pull(
            lambda tiles: judge(jax.lax.stop_gradient(critic), stats, tiles)[0],
            fake,
            batch["present"],
            self._pull_limit(fake, batch["high"]),
        )
        on_fake, stats = judge(critic, stats, jax.lax.stop_gradient(fake))
        on_real, stats = judge(critic, stats, batch["high"])
        terms["adversarial"] = 1 - fooled
        terms["generator_loss"] += self.config.loss.adversarial * terms["adversarial"]
        terms["discriminator_loss"] = losses.cross_entropy(on_real) + losses.cross_entropy(
            1 - on_fake
        )
        return {**terms, "loss": terms["generator_loss"] + terms["discriminator_loss"]}, stats

    def _pull_limit(self, fake: jax.Array, real: jax.Array) -> jax.Array:
        """Whenever the discriminator is unsure, its gradient is otherwise many times the MSE's."""
        loss = self.config.loss
        mse_pull = 2 * jnp.sqrt(losses.mean_squared_error(fake, real) / fake[0].size)
        limited = loss.adversarial and loss.adversarial_limit
        return (
            mse_pull * loss.adversarial_limit / loss.adversarial if limited else jnp.inf + mse_pull
        )


def published_depths(ratio: float) -> tuple[float, float]:
    """The range of the paper's inputs, going by two regions of its GM12878 map."""
    return 39 / ratio, 119 / ratio
