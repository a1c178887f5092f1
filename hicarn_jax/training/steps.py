"""Pure train and validation steps, compiled by `pmap`, for any method."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import jax_utils, struct

from hicarn_jax.methods.base import DEVICE_AXIS, Method, Metrics, Tree
from hicarn_jax.methods.devices import Arrays, split_for_devices


@struct.dataclass
class TrainState:
    step: jax.Array
    params: Tree
    stats: Tree
    optimizer: optax.OptState
    averaged: Tree  # the running average of `params`, which is validated and saved


def initial_state(
    method: Method, optimizer: optax.GradientTransformation, example: Arrays, start: Tree = None
) -> TrainState:
    """`start` replaces those of the network's random parameters that it has."""
    batch = {name: array[None] for name, array in example.items()}
    # The default generator takes up to 20 s to compile on a CPU, since each layer unrolls it.
    init, key = jax.jit(method.init), jax.random.key(method.config.seed, impl="rbg")
    params: Tree = {"network": start}
    stats: Tree = {}
    # Compiling `init` takes seconds, so it is left out when `start` is all there is.
    given, needed = map(jax.tree.leaves, (params, init.eval_shape(key, batch)))
    if len(given) < len(needed):
        params, stats = init(key, batch)
        params = {**params, "network": {**params["network"], **(start or {})}}
    return TrainState(
        jnp.zeros((), jnp.int32), params, stats, jax.jit(optimizer.init)(params), params
    )


def replicated(tree: Tree) -> Tree:
    """Placed as a step's results are, or the second step would compile all over again."""
    return jax.pmap(lambda same: same, DEVICE_AXIS)(jax_utils.replicate(tree))


def shard(batch: Arrays, size: int) -> Arrays:
    """Spreads up to `size` examples over the local devices. `present` marks the real ones."""
    devices = jax.local_device_count()
    each = -(-size // devices)
    present = np.arange(devices * each) < len(next(iter(batch.values())))
    return split_for_devices({**batch, "present": present.astype(np.float32)}, devices, each)


def make_train_step(
    method: Method, optimizer: optax.GradientTransformation
) -> Callable[[TrainState, Tree, Arrays], tuple[TrainState, Metrics]]:
    """`step(state, constants, batch)` gives the next state and the whole batch's mean metrics."""
    return jax.pmap(
        functools.partial(_train_step, method, optimizer), DEVICE_AXIS, donate_argnums=0
    )


def make_validation_step(method: Method) -> Callable[[TrainState, Tree, Arrays], Metrics]:
    """`step(state, constants, batch)` gives the whole batch's summed metrics."""
    return jax.pmap(functools.partial(_validation_step, method), DEVICE_AXIS)


def _train_step(
    method: Method,
    optimizer: optax.GradientTransformation,
    state: TrainState,
    constants: Tree,
    batch: Tree,
) -> tuple[TrainState, Metrics]:
    # Each device's share of the mean over all examples, so that padding counts for nothing.
    weights = batch["present"] / jax.lax.psum(batch["present"].sum(), DEVICE_AXIS)

    def objective(params: Tree) -> tuple[jax.Array, tuple[Metrics, Tree]]:
        metrics, stats = method.metrics(params, state.stats, constants, batch, train=True)
        shares = _weighted_sums(metrics, weights)
        return shares["loss"], (shares, stats)

    gradients, (shares, stats) = jax.grad(objective, has_aux=True)(state.params)
    gradients, metrics = jax.lax.psum((gradients, shares), DEVICE_AXIS)
    updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
    params = optax.apply_updates(state.params, updates)
    # The average starts short, so that it forgets the random start.
    memory = jnp.minimum(method.config.train.get("averaging", 0.0), state.step / (state.step + 10))
    averaged = optax.incremental_update(params, state.averaged, 1 - memory)
    return TrainState(state.step + 1, params, stats, optimizer_state, averaged), metrics


def _validation_step(method: Method, state: TrainState, constants: Tree, batch: Tree) -> Metrics:
    metrics, _ = method.metrics(state.averaged, state.stats, constants, batch, train=False)
    return jax.lax.psum(_weighted_sums(metrics, batch["present"]), DEVICE_AXIS)


def _weighted_sums(metrics: Metrics, weights: jax.Array) -> Metrics:
    return {name: (values * weights).sum() for name, values in metrics.items()}
