"""AdamW on a network's cross-entropy. This is the only part of PredTAD that loads JAX."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import optax

from predtad.model.network.layers import forward

_RATE, _WARM_UP = 0.02, 20


def descend(
    weights: np.ndarray,
    batch: Callable[[], tuple[np.ndarray, np.ndarray]],
    steps: int,
    weight_decay: float,
) -> np.ndarray:
    """`batch` gives inputs for `forward`, and labels as (outputs, positions, crops).

    A label that is NaN adds nothing to the loss.
    """
    # A network this small gains nothing from an accelerator, whose sums also vary between runs.
    with jax.default_device(jax.devices("cpu")[0]):
        state = optax.adamw(_RATE).init(weights)
        for step in range(steps):
            rate = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
            weights, state = _step(weights, state, *batch(), rate, weight_decay)
    return np.asarray(weights)


@jax.jit
def _step(
    weights: jax.Array,
    state: optax.OptState,
    inputs: jax.Array,
    labels: jax.Array,
    rate: float,
    weight_decay: float,
) -> tuple[jax.Array, optax.OptState]:
    gradient = jax.grad(_loss)(weights, inputs, labels)
    updates, state = optax.adamw(rate, weight_decay=weight_decay).update(gradient, state, weights)
    return optax.apply_updates(weights, updates), state


def _loss(weights: jax.Array, inputs: jax.Array, labels: jax.Array) -> jax.Array:
    scores = forward(weights, inputs, labels.shape[-1]).reshape(labels.shape)
    losses = optax.sigmoid_binary_cross_entropy(scores, jnp.nan_to_num(labels))
    return jnp.where(jnp.isnan(labels), 0, losses).mean()
