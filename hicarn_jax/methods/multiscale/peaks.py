"""Gives loops back the height that averaging over their place and existence takes from them.

The network's rate is a mean over all that the reads allow. At a faint loop that includes no
loop, and one a bin away, so real loops come out too low. This trades a little error elsewhere
for less bias there.
"""

import jax
import jax.numpy as jnp

COARSEST_LOOPS = 25_000  # in larger bins, peaks are compartments or noise

# Chosen on training maps: about the least that keeps 90% of known loops' log enrichment at 1/16.
_MOST_LIFT = 0.45
# Each is a ramp: where the lift starts, and where it is whole.
_RELATIVE_ERRORS = (0.03, 0.17)  # so it vanishes as a map gets deeper
_SHARPNESS = (0.01, 0.12)
_SEPARATIONS = (4, 12)  # in bins; nearer peaks are seldom loops


def with_peaks_lifted(
    rates: jax.Array, errors: jax.Array, enrichment: jax.Array, requested: jax.Array
) -> jax.Array:
    """Rates and relative errors, stacked on axis 1. Arrays are (batch, row, diagonal).

    In the strips that are `wanted`, a pixel is lifted if `enrichment` bends down from it along both
    its row and its column, as it does at a loop, but not along a stripe or a domain's edge.
    """
    height = jnp.log(jnp.where(rates > 0, enrichment, jnp.nan))
    around = jnp.pad(height, ((0, 0), (1, 1), (1, 1)), constant_values=jnp.nan)
    along_row = (around[:, 1:-1, :-2] + around[:, 1:-1, 2:]) / 2
    along_column = (around[:, :-2, 2:] + around[:, 2:, :-2]) / 2
    sharpness = jnp.nan_to_num(height - jnp.maximum(along_row, along_column))
    lift = _MOST_LIFT * _ramp(sharpness, _SHARPNESS) * _ramp(errors, _RELATIVE_ERRORS)
    lift *= _ramp(jnp.arange(rates.shape[-1]), _SEPARATIONS) * requested[:, None, None]
    # The lift is a known departure from the mean, so the error takes it in.
    return jnp.stack([rates * (1 + lift), jnp.hypot(errors, lift) / (1 + lift)], axis=1)


def _ramp(values: jax.Array, ends: tuple[float, float]) -> jax.Array:
    return jnp.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)
