"""The default network: cascades at 1/2, 1/4 and 1/8 of the map's resolution.

It works on strips of the band itself, (row, separation), so no work goes into pixels that
lie outside it. A small network along the genome first refines each bin's coverage. Far
diagonals, which are nearly empty, skip the costly finest level.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.linen.initializers import zeros
from flax.typing import Dtype, Initializer

from hicarn_jax.models.cascade import Cascade, Merge, ResidualBlock, kernel_init

CELL = 8  # the side of the coarsest cells; a strip's start and sides are multiples of it
BELOW = 8  # a strip starts with this many mirrored diagonals from below the main one
MARGIN = 32  # bins of profile on each side of those that a strip touches
FARTHEST = 208  # in training; larger separations are presented as this one

_BIN_DILATIONS = (1, 3, 9)
_NEAR_CELLS = 24


class Multiscale(nn.Module):
    channels: Sequence[int] = (32, 48, 64)
    blocks: Sequence[int] = (1, 1, 3)  # on the way down, and again on the way up
    near_blocks: int = 2  # more, for the first diagonals, where most reads are
    fine_diagonals: int = 56  # later ones enter and leave at 1/4 resolution; with 0, none do
    bin_channels: int = 48
    error_channels: int = 16  # with none, the errors are zero
    sees_bin_size: bool = True
    dtype: Dtype = jnp.float32

    @property
    def halo(self) -> int:
        """Rows at each end of a strip whose result depends on what lies beyond it."""
        half, quarter, eighth = self.blocks
        reach = 8 * half + 16 * quarter + 16 * eighth + 4 * self.near_blocks
        return -(-reach // CELL) * CELL

    @nn.compact
    def __call__(
        self,
        counts: jax.Array,
        decay: jax.Array,
        profile: jax.Array,
        grain: jax.Array,
        bin_size: jax.Array,
        affinity: jax.Array | float = 1.0,
    ) -> tuple[jax.Array, ...]:
        """A strip's expected counts, and their relative errors.

        `counts[b, i, w]` is the contact of the strip's bins `i` and `i + w - BELOW`, and
        `decay[b, w]` is its mean. `profile[b, MARGIN + BELOW + i]` describes bin `i`: its
        mask, its log coverage, then anything else. `grain[b]` and `bin_size[b]` describe the
        whole map. `affinity` is each pixel's factor in a pull-down map.
        """
        _, rows, width = counts.shape
        merge = functools.partial(Merge, dtype=self.dtype)
        cascade = functools.partial(Cascade, ResidualBlock, dtype=self.dtype)
        half, quarter, eighth = self.channels

        bins, coverage = self._bins(profile, bin_size)
        columns = _columns(coverage, rows, width) * affinity
        prior = decay[:, None] * coverage[:, BELOW : BELOW + rows, None] * columns
        seen, prior = _cells(counts[..., None]), _cells(prior[..., None])
        split = (BELOW + self.fine_diagonals if self.fine_diagonals else width) // 4
        close = _Zone("", 2, 0, seen[:, :, : 2 * split], prior[:, :, : 2 * split])
        far = _Zone("far_", 4, split, _cells(seen)[:, :, split:], _cells(prior)[:, :, split:])
        has_far = 4 * split < width

        entry = self._entry(close, half, decay, bins, grain)
        x = fine = cascade(self.blocks[0], name="down2")(entry)
        x = cascade(self.blocks[1], name="down4")(merge(quarter, name="to4")(_cells(x)))
        if has_far:
            far_entry = self._entry(far, quarter, decay, bins, grain)
            x = jnp.concatenate([x, far_entry], axis=2)
        coarse = cascade(self.blocks[2], name="bottom")(merge(eighth, name="to8")(_cells(x)))
        x += _pixels(merge(4 * quarter, name="from8")(coarse))
        middle = cascade(self.blocks[1], name="up4")(x)
        x = _pixels(merge(4 * half, name="from4")(middle[:, :, : split + 1]))[:, :, : 2 * split]
        x = cascade(self.blocks[0], name="up2")(fine + x)
        if self.near_blocks:
            near = cascade(self.near_blocks, name="near")(x[:, :, :_NEAR_CELLS])
            fade = np.minimum(1, np.arange(_NEAR_CELLS, 0, -1) / 12).astype(np.float32)[:, None]
            x = x.at[:, :, :_NEAR_CELLS].add((near * fade[: near.shape[2]]).astype(x.dtype))

        outputs = self._exit(close, x, entry, grain)
        if has_far:
            beyond = self._exit(far, middle[:, :, split:], far_entry, grain)
            outputs = [
                jnp.concatenate([first, _pixels(second)], axis=2)
                for first, second in zip(outputs, beyond, strict=True)
            ]
        return tuple(_pixels(cells)[..., 0] for cells in outputs)

    @nn.nowrap
    def _bins(self, profile: jax.Array, bin_size: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Each bin's features, and its refined coverage."""
        bins = Merge(self.bin_channels, self.dtype, name="bin_entry")(profile)
        if self.sees_bin_size:
            bins += Merge(self.bin_channels, self.dtype, zeros, name="bin_size")(bin_size)[:, None]
        for dilation in _BIN_DILATIONS:
            bins = ResidualBlock(dilation, self.dtype, name=f"bin_block{dilation}")(bins)
        refinement = Merge(1, kernel_init=zeros, name="bin_exit")(bins)[..., 0]
        coverage = profile[..., 0] * jnp.exp(profile[..., 1] + jnp.clip(refinement, -3, 3))
        return bins[:, MARGIN:-MARGIN], coverage[:, MARGIN:-MARGIN]

    @nn.nowrap
    def _entry(
        self, zone: "_Zone", channels: int, decay: jax.Array, bins: jax.Array, grain: jax.Array
    ) -> jax.Array:
        def merge(name: str, init: Initializer = kernel_init) -> Merge:
            return Merge(channels, self.dtype, init, name=zone.prefix + name)

        batch, rows, width, _ = zone.seen.shape
        runs = bins.reshape(batch, -1, zone.side * self.bin_channels)
        places = _separation_features(decay).reshape(batch, decay.shape[1] // zone.side, -1)
        entry = (
            merge("entry")(*_evidence(zone.seen, zone.prior))
            + merge("separation")(places[:, zone.first :][:, :width])[:, None]
            + merge("row")(runs[:, BELOW // zone.side :][:, :rows])[:, :, None]
            + _columns(merge("column")(runs[:, zone.first :][:, : rows + width]), rows, width)
        )
        return entry + merge("grain", zeros)(grain)[:, None, None] if self.error_channels else entry

    @nn.nowrap
    def _exit(
        self, zone: "_Zone", x: jax.Array, entry: jax.Array, grain: jax.Array
    ) -> list[jax.Array]:
        """The rates of the zone's cells, and their relative errors."""

        def hidden(name: str, channels: int) -> Merge:
            return Merge(channels, self.dtype, name=zone.prefix + name)

        def by_pixel(name: str) -> Merge:
            return Merge(zone.side**2, kernel_init=zeros, name=zone.prefix + name)

        x = nn.relu(hidden("head", x.shape[-1])(x, entry))
        # The network gives a gamma prior for the pixel's rate, and the pixel's own count
        # updates it. So a very deep map passes through, whatever depths training saw.
        mean = zone.prior * jnp.exp(jnp.clip(by_pixel("mean")(x), -8, 8))
        shape = jnp.exp(3 + jnp.clip(by_pixel("shape")(x), -5, 4))
        rates = mean * (shape + zone.seen) / (shape + mean)
        if not self.error_channels:
            return [rates, jnp.zeros_like(rates)]
        channels = self.error_channels * zone.side // 2
        enrichment = (rates + 1e-3) / (zone.prior + 1e-3)
        fitted = jax.lax.stop_gradient((jnp.log(enrichment), jnp.log(shape)))
        x = hidden("error_entry", channels)(x, entry, *fitted)
        x = nn.relu(x + hidden("error_grain", channels)(grain)[:, None, None])
        precision = jnp.exp(3 + jnp.clip(3 * by_pixel("error_exit")(x), -5, 5))
        return [rates, jax.lax.rsqrt(precision + zone.seen)]


class _Zone(NamedTuple):
    """A run of diagonals, in cells of one size."""

    prefix: str  # of its layers' names
    side: int  # of a cell, in pixels
    first: int  # of its cells, along a row of the strip
    seen: jax.Array
    prior: jax.Array


def _evidence(seen: jax.Array, prior: jax.Array) -> tuple[jax.Array, ...]:
    """How each count departs from the prior, as a ratio and in standard errors, and the prior."""
    residual = (seen - prior) * jax.lax.rsqrt(0.05 + prior + 0.1 * prior**2)
    return (
        jnp.log((seen + 1) / (prior + 1)) * 2,
        residual * jax.lax.rsqrt(1 + residual**2 / 36),
        jnp.log(prior + 0.01) / 3,
        (prior > 0).astype(prior.dtype),
    )


def _separation_features(decay: jax.Array) -> jax.Array:
    """For each column of 2x2 cells."""
    separation = np.minimum(np.arange(0, decay.shape[1], 2) - BELOW, FARTHEST)
    place = [
        np.log1p(abs(separation)) - 3,
        separation < 0,
        *(separation == near for near in (0, 2, 4)),
    ]
    fixed = jnp.broadcast_to(
        np.stack(place, -1).astype(np.float32), (len(decay), len(separation), 5)
    )
    level = jnp.log(decay + 0.01).reshape(len(decay), -1, 2) / 3
    return jnp.concatenate([fixed, level], axis=-1)


def _columns(values: jax.Array, rows: int, width: int) -> jax.Array:
    """`[b, i, w]` is `values[b, i + w]`."""
    return jax.vmap(lambda i: jax.lax.dynamic_slice_in_dim(values, i, width, 1), out_axes=1)(
        jnp.arange(rows)
    )


def _cells(x: jax.Array) -> jax.Array:
    """Space to depth. Odd rows move one place along, so that a cell is a square of the map."""
    batch, rows, width, channels = x.shape
    odd = jnp.pad(x[:, 1::2, :-1], ((0, 0), (0, 0), (1, 0), (0, 0)))
    shape = (batch, rows // 2, width // 2, 2 * channels)
    return jnp.concatenate([x[:, ::2].reshape(shape), odd.reshape(shape)], axis=-1)


def _pixels(cells: jax.Array) -> jax.Array:
    """The inverse of `_cells`, but for the last place of the odd rows."""
    batch, rows, width, _ = cells.shape
    even, odd = (half.reshape(batch, rows, 2 * width, -1) for half in jnp.split(cells, 2, axis=-1))
    odd = jnp.pad(odd[:, :, 1:], ((0, 0), (0, 0), (0, 1), (0, 0)))
    return jnp.stack([even, odd], axis=2).reshape(batch, 2 * rows, 2 * width, -1)
