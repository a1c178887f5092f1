"""Fits one small network to rows of features."""

import itertools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
import optax

from hicarn_jax.callers.loops.network import FOLDER, Layers, outputs

_BATCH = 512
_BAGS, _BAG_ROWS = 6, 200
_MOST_GROUPS = 8
_WEIGHT_DECAY = 2500.0  # over all the steps


def fit_odds(
    inputs: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    *,
    sizes: Sequence[int],
    steps: int,
    dropout: float = 0.15,
    negatives: float = 0.25,
) -> Layers:
    """Logistic loss. Each of `groups` but 0 gets an offset to its log odds, which is not kept.

    Negative rows are drawn `negatives` times as often as positive ones, and the odds corrected.
    """
    chance = np.where(labels > 0, 1, negatives)
    drawn = np.random.default_rng(0).choice(len(labels), (steps, _BATCH), p=chance / chance.sum())

    def loss(odds: jax.Array, offsets: jax.Array, wanted: jax.Array, group: jax.Array) -> jax.Array:
        return optax.sigmoid_binary_cross_entropy(
            odds + offsets[group] * (group > 0), wanted
        ).mean()

    batches = [(rows, labels[rows].astype(np.float32), groups[rows]) for rows in drawn]
    layers = _fit(inputs, batches, loss, sizes, dropout)
    layers[-1] += np.log(negatives)
    return layers


def fit_means(
    inputs: np.ndarray, weights: np.ndarray, bags: np.ndarray, means: np.ndarray, steps: int = 3500
) -> Layers:
    """Outputs whose weighted mean over the rows of each of `bags` is that bag's of `means`."""
    rng, members = np.random.default_rng(0), [np.flatnonzero(bags == n) for n in range(len(means))]
    chosen = rng.integers(len(means), size=(steps, _BAGS))
    drawn = np.zeros((*chosen.shape, _BAG_ROWS), int)
    for bag, rows in enumerate(members):
        size = np.count_nonzero(chosen == bag), _BAG_ROWS
        drawn[chosen == bag] = rng.choice(rows, size, p=weights[rows] / weights[rows].sum())

    def loss(votes: jax.Array, _: jax.Array, wanted: jax.Array) -> jax.Array:
        return jnp.square(votes.reshape(_BAGS, -1).mean(axis=1) - wanted).mean()

    batches = [(rows.ravel(), means[own]) for rows, own in zip(drawn, chosen, strict=True)]
    return _fit(inputs, batches, loss, (32, 16), 0.1)


def fit_rows(inputs: np.ndarray, loss: Callable, *targets: np.ndarray, steps: int = 5000) -> Layers:
    """`loss` takes a batch's outputs, and its rows of each of `targets`."""
    drawn = np.random.default_rng(0).integers(len(inputs), size=(steps, 2 * _BATCH))
    batches = [(rows, *(one[rows] for one in targets)) for rows in drawn]
    return _fit(inputs, batches, lambda own, _, *rest: loss(own, *rest), (48, 24), 0)


def fit_offsets(inputs: np.ndarray, offsets: np.ndarray, steps: int = 3000) -> Layers:
    """An output for each column of `offsets`: about its median."""

    def loss(own: jax.Array, _: jax.Array, wanted: jax.Array) -> jax.Array:
        return jnp.sqrt((own - wanted) ** 2 + 0.25).mean()

    drawn = np.random.default_rng(0).integers(len(inputs), size=(steps, _BATCH))
    batches = [(rows, offsets[rows].astype(np.float32)) for rows in drawn]
    return _fit(inputs, batches, loss, (64, 32), 0.15, offsets.shape[1])


def _fit(
    inputs: np.ndarray,
    batches: Sequence[tuple],
    loss: Callable,
    sizes: Sequence[int],
    dropout: float,
    count: int = 1,
) -> list[np.ndarray]:
    """A batch is row numbers, then what `loss` takes after the outputs and the offsets."""
    rng, steps, size = np.random.default_rng(1), len(batches), len(batches[0][0])
    sample = inputs[:: 1 + len(inputs) // 50_000].astype(np.float32)
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.02
    layers = []
    for fan_in, fan_out in itertools.pairwise([inputs.shape[1], *sizes, count]):
        layers += [rng.normal(0, fan_in**-0.5, (fan_in, fan_out)), np.zeros(fan_out)]
    params = jax.tree.map(jnp.float32, (layers, np.zeros(_MOST_GROUPS)))
    rate = optax.warmup_cosine_decay_schedule(0, 3e-3, steps // 20, steps)
    decayed = jax.tree.map(lambda one: one.ndim > 1, params)
    optimiser = optax.adamw(rate, weight_decay=_WEIGHT_DECAY / steps, mask=decayed)

    @jax.jit
    def step(
        params: tuple, state: optax.OptState, rows: jax.Array, kept: jax.Array, *rest: jax.Array
    ) -> tuple:
        rows = (rows - mean) / spread * kept / (1 - dropout)
        slopes = jax.grad(lambda p: loss(outputs(p[0], rows, jnp.maximum).squeeze(), p[1], *rest))(
            params
        )
        updates, state = optimiser.update(slopes, state, params)
        return optax.apply_updates(params, updates), state

    masks, state = rng.random((8 * size, inputs.shape[1])) >= dropout, optimiser.init(params)
    for rows, *rest in batches:
        params, state = step(
            params, state, inputs[rows], masks[rng.integers(7 * size) :][:size], *rest
        )
    layers = [np.array(one) for one in params[0]]
    # The scaling of the inputs goes into the first layer.
    layers[0] /= spread[:, None]
    layers[1] -= mean @ layers[0]
    return layers


def save(name: str, layers: Layers) -> None:
    FOLDER.mkdir(exist_ok=True)
    np.savez(FOLDER / f"{name}.npz", *layers)
