"""The shipped networks. They are small enough for NumPy, which saves the import of JAX."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).parents[2] / "pretrained" / "loops"

Layers = Sequence[Any]  # each layer's weights, then its biases


def outputs(layers: Layers, inputs: Any, rectify: Callable = np.maximum) -> Any:
    """A perceptron's outputs for each row. Training gives JAX's arrays, and its `maximum`."""
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        inputs = rectify(inputs @ weights + biases, 0)
    return inputs @ layers[-2] + layers[-1]


def output(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    """Of a network that has one."""
    return outputs(layers, inputs)[:, 0]


@functools.cache
def shipped(name: str) -> Layers:
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return [arrays[key].astype(np.float32) for key in arrays.files]
