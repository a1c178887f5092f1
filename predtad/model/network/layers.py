"""Gated, dilated residual convolutions, for NumPy's arrays and for JAX's.

Training differentiates them in JAX. Prediction runs them in NumPy, because JAX takes longer to
load than they take to run on a genome. Arrays are (channels, positions * crops), with the crops
varying fastest, so that a step along the genome is one shift of the last axis.
"""

import itertools
from typing import Any

import numpy as np

# A saved network is one vector of weights: changing these needs a new format of model.
WIDTH = 16
DILATIONS = (1, 2, 4, 8, 16, 32, 4, 1)
REACH = sum(DILATIONS)  # How many positions to each side an output depends on.


def initial_weights(channels: int, rng: np.random.Generator, outputs: int = 1) -> np.ndarray:
    parts = [rng.uniform(-1, 1, shape) / shape[1] ** 0.5 for shape in _shapes(channels, outputs)]
    parts[-1][:, -1] = -1.3  # The log odds of the usual share of bins in a boundary.
    return np.concatenate(parts, axis=None).astype(np.float32)


def forward(weights: Any, inputs: Any, crops: int = 1) -> Any:
    """Log odds, as (outputs, positions * crops)."""
    xp = weights.__array_namespace__()
    first, *blocks, last = _matrices(weights, len(inputs))
    state, length = _affine(first, inputs), inputs.shape[1]
    for matrix, dilation in zip(blocks, DILATIONS, strict=True):
        shift = dilation * crops
        edge = xp.zeros((WIDTH, shift), dtype=state.dtype)
        padded = xp.concat([edge, state, edge], axis=1)
        # Half of each, as v * logistic(g) = v/2 * (1 + tanh(g/2)), and NumPy vectorises tanh.
        halves = _affine(matrix / 2, xp.concat([padded[:, :length], state, padded[:, -length:]]))
        state = state + halves[:WIDTH] * (1 + xp.tanh(halves[WIDTH:]))
    return _affine(last, xp.maximum(state, 0))


def _affine(matrix: Any, values: Any) -> Any:
    return matrix[:, :-1] @ values + matrix[:, -1:]


def _shapes(channels: int, outputs: int) -> list[tuple[int, int]]:
    """Each matrix has its bias as its last column."""
    blocks = [(2 * WIDTH, 3 * WIDTH + 1)] * len(DILATIONS)
    return [(WIDTH, channels + 1), *blocks, (outputs, WIDTH + 1)]


def _matrices(weights: Any, channels: int) -> list[Any]:
    *shapes, (_, columns) = _shapes(channels, 0)
    edges = [0, *itertools.accumulate(rows * columns for rows, columns in shapes)]
    hidden = [weights[edges[n] : edges[n + 1]].reshape(shape) for n, shape in enumerate(shapes)]
    return [*hidden, weights[edges[-1] :].reshape(-1, columns)]
