"""AdamW, or Muon for the hidden layers, on a cosine schedule."""

import functools

import jax
import optax
from ml_collections import ConfigDict
from optax.contrib import MuonDimensionNumbers

_FEW_CHANNELS = 16  # a layer with no more, in or out, reads features or writes results


def make_optimizer(train: ConfigDict, steps_per_epoch: int) -> optax.GradientTransformation:
    steps = max(train.epochs * steps_per_epoch, 2)
    rate = optax.warmup_cosine_decay_schedule(0, train.learning_rate, max(steps // 30, 1), steps)
    if train.muon:
        update = optax.contrib.muon(
            rate,
            weight_decay=train.weight_decay,
            adam_b2=0.99,
            muon_weight_dimension_numbers=functools.partial(jax.tree.map, _hidden_axes),
            consistent_rms=0.2,  # that of AdamW's steps, so that one rate suits both
        )
    else:
        update = optax.adamw(
            rate,
            b2=0.99,
            weight_decay=train.weight_decay,
            mask=functools.partial(jax.tree.map, lambda leaf: leaf.ndim > 1),
        )
    return optax.chain(optax.clip_by_global_norm(1.0), update)


def _hidden_axes(leaf: jax.Array) -> MuonDimensionNumbers | None:
    if leaf.ndim < 2 or min(leaf.shape[-2:]) <= _FEW_CHANNELS:
        return None
    return MuonDimensionNumbers(tuple(range(leaf.ndim - 1)), -1)
