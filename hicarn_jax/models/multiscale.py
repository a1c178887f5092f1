"""The default network: cascades at 1/2, 1/4 and 1/8 of the map's resolution.

It works on strips of the band itself, (row, separation), so no work goes into pixels that
lie outside it. A small network along the genome first refines each bin's coverage.
"""

import functools
from collections.abc import Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.typing import Dtype

from hicarn_jax.models.cascade import Cascade, Merge, ResidualBlock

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
    bin_channels: int = 48
    error_channels: int = 16  # with none, the errors are zero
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
        affinity: jax.Array | float = 1.0,
    ) -> tuple[jax.Array, ...]:
        """A strip's expected counts, and their relative errors.

        `counts[b, i, w]` is the contact of the strip's bins `i` and `i + w - BELOW`, and
        `decay[b, w]` is its mean. `profile[b, MARGIN + BELOW + i]` describes bin `i`: its
        mask, its log coverage, then anything else. `grain[b]` describes the whole map.
        `affinity` is each pixel's factor in a pull-down map.
        """
        _, rows, width = counts.shape
        merge = functools.partial(Merge, dtype=self.dtype)
        cascade = functools.partial(Cascade, ResidualBlock, dtype=self.dtype)
        zeros = nn.initializers.zeros

        bins = merge(self.bin_channels, name="bin_entry")(profile)
        for dilation in _BIN_DILATIONS:
            bins = ResidualBlock(dilation, self.dtype, name=f"bin_block{dilation}")(bins)
        refinement = Merge(1, kernel_init=zeros, name="bin_exit")(bins)[..., 0]
        coverage = profile[..., 0] * jnp.exp(profile[..., 1] + jnp.clip(refinement, -3, 3))
        coverage, bins = coverage[:, MARGIN:-MARGIN], bins[:, MARGIN:-MARGIN]

        columns = _columns(coverage, rows, width) * affinity
        prior = _cells(
            (decay[:, None] * coverage[:, BELOW : BELOW + rows, None] * columns)[..., None]
        )
        seen = _cells(counts[..., None])
        evidence = _evidence(seen, prior)

        half, quarter, eighth = self.channels
        pairs = bins.reshape(len(bins), -1, 2 * self.bin_channels)
        entry = (
            merge(half, name="entry")(*evidence)
            + merge(half, name="separation")(_separation_features(decay))[:, None]
            + merge(half, name="row")(pairs)[:, BELOW // 2 : (BELOW + rows) // 2, None]
            + _columns(merge(half, name="column")(pairs), rows // 2, width // 2)
        )
        if self.error_channels:
            entry += merge(half, kernel_init=zeros, name="grain")(grain)[:, None, None]
        x = fine = cascade(self.blocks[0], name="down2")(entry)
        x = middle = cascade(self.blocks[1], name="down4")(merge(quarter, name="to4")(_cells(x)))
        x = cascade(self.blocks[2], name="bottom")(merge(eighth, name="to8")(_cells(x)))
        x = middle + _pixels(merge(4 * quarter, name="from8")(x))
        x = cascade(self.blocks[1], name="up4")(x)
        x = fine + _pixels(merge(4 * half, name="from4")(x))
        x = cascade(self.blocks[0], name="up2")(x)
        if self.near_blocks:
            near = cascade(self.near_blocks, name="near")(x[:, :, :_NEAR_CELLS])
            fade = np.minimum(1, np.arange(_NEAR_CELLS, 0, -1) / 12).astype(np.float32)[:, None]
            x = x.at[:, :, :_NEAR_CELLS].add((near * fade).astype(x.dtype))
        x = nn.relu(merge(half, name="head")(x, entry))

        # The network gives a gamma prior for the pixel's rate, and the pixel's own count
        # updates it. So a very deep map passes through, whatever depths training saw.
        mean = prior * jnp.exp(jnp.clip(Merge(4, kernel_init=zeros, name="mean")(x), -8, 8))
        shape = jnp.exp(3 + jnp.clip(Merge(4, kernel_init=zeros, name="shape")(x), -5, 4))
        rates = mean * (shape + seen) / (shape + mean)
        errors = jnp.zeros_like(rates)
        if self.error_channels:
            enrichment = (rates + 1e-3) / (prior + 1e-3)
            fitted = jax.lax.stop_gradient((jnp.log(enrichment), jnp.log(shape)))
            x = merge(self.error_channels, name="error_entry")(x, entry, *fitted)
            x = nn.relu(x + merge(self.error_channels, name="error_grain")(grain)[:, None, None])
            precision = Merge(4, kernel_init=zeros, name="error_exit")(x)
            errors = jax.lax.rsqrt(jnp.exp(3 + jnp.clip(3 * precision, -5, 5)) + seen)
        return tuple(_pixels(cells)[..., 0] for cells in (rates, errors))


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
