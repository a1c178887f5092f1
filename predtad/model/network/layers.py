"""Gated, dilated residual convolutions, and their gradient.

They are written in NumPy: JAX takes longer to load than this network takes to run on a genome.
Arrays are (channels, positions * crops), with the crops varying fastest, so that a step along
the genome is one shift of the last axis.
"""

import itertools

import numpy as np

# A saved network is one vector of weights: changing these needs a new format of model.
WIDTH = 16
DILATIONS = (1, 2, 4, 8, 16, 32, 4, 1)  # Together they reach 2 Mb to each side, at 30 kb.


def initial_weights(channels: int, rng: np.random.Generator) -> np.ndarray:
    parts = [
        rng.uniform(-1, 1, rows * columns) / columns**0.5 for rows, columns in _shapes(channels)
    ]
    parts[-1][-1] = -1.3  # The log odds of the usual share of bins in a boundary.
    return np.concatenate(parts).astype(np.float32)


def forward(
    weights: np.ndarray, inputs: np.ndarray, crops: int = 1, tape: list[np.ndarray] | None = None
) -> np.ndarray:
    """Log odds at each position. `tape` collects what `backward` needs."""
    first, *blocks, last = _matrices(weights, len(inputs))
    state = first[:, :-1] @ inputs + first[:, -1:]
    for matrix, dilation in zip(blocks, DILATIONS, strict=True):
        shift = dilation * crops
        taps = np.empty((3 * WIDTH + 1, state.shape[1]), state.dtype)
        left, centre, right = taps[:-1].reshape(3, WIDTH, -1)
        left[:, :shift], right[:, -shift:], taps[-1] = 0, 0, 1
        left[:, shift:], centre[:], right[:, :-shift] = state[:, :-shift], state, state[:, shift:]
        value, gate = (matrix @ taps).reshape(2, WIDTH, -1)
        _to_logistic(gate)
        value *= gate
        state += value
        if tape is not None:
            tape += [taps, value, gate]
    np.maximum(state, 0, out=state)
    if tape is not None:
        tape.append(state)
    return last[0, :-1] @ state + last[0, -1]


def backward(
    weights: np.ndarray, inputs: np.ndarray, crops: int, tape: list[np.ndarray], slope: np.ndarray
) -> np.ndarray:
    """The gradient of a loss in the weights, from its `slope` in each of the log odds."""
    _, *blocks, last = _matrices(weights, len(inputs))
    state = tape.pop()
    parts = [np.append(state @ slope, slope.sum())]
    flow = np.outer(last[0, :-1], slope) * (state > 0)
    inner = np.empty((2 * WIDTH, len(slope)), flow.dtype)
    for matrix, dilation in zip(blocks[::-1], DILATIONS[::-1], strict=True):
        shift, gate, gated, taps = dilation * crops, tape.pop(), tape.pop(), tape.pop()
        np.multiply(flow, gate, out=inner[:WIDTH])
        np.multiply(flow - inner[:WIDTH], gated, out=inner[WIDTH:])
        parts.append(inner @ taps.T)
        left, centre, right = (matrix[:, :-1].T @ inner).reshape(3, WIDTH, -1)
        flow += centre
        flow[:, :-shift] += left[:, shift:]
        flow[:, shift:] += right[:, :-shift]
    parts.append(np.column_stack([flow @ inputs.T, flow.sum(axis=1)]))
    return np.concatenate([part.ravel() for part in parts[::-1]])


def _shapes(channels: int) -> list[tuple[int, int]]:
    """Each matrix has its bias as its last column."""
    return [(WIDTH, channels + 1), *[(2 * WIDTH, 3 * WIDTH + 1)] * len(DILATIONS), (1, WIDTH + 1)]


def _matrices(weights: np.ndarray, channels: int) -> list[np.ndarray]:
    shapes = _shapes(channels)
    edges = [0, *itertools.accumulate(rows * columns for rows, columns in shapes)]
    return [weights[edges[n] : edges[n + 1]].reshape(shape) for n, shape in enumerate(shapes)]


def _to_logistic(values: np.ndarray) -> None:
    # In place and by way of tanh, which NumPy vectorises; SciPy's expit is several times slower.
    values *= 0.5
    np.tanh(values, out=values)
    values *= 0.5
    values += 0.5
