"""Runs the network along a chromosome, and back over its first diagonals."""

import numpy as np

from hicarn_jax.contacts.band import upstream
from hicarn_jax.methods.devices import Runner
from hicarn_jax.methods.multiscale.strips import Strips
from hicarn_jax.models.multiscale import CELL, FARTHEST

# A longer strip needs over 32 MB to work in, which glibc would map afresh for every one.
_STRIP_ROWS = 704
_BACK_DIAGONALS = 24
# The way back's share of each diagonal. They hold most of the squared error.
_BACK_SHARES = np.minimum(1, np.arange(20, 0, -1, dtype=np.float32) / 6) / 2
_BACK_SHIFT = 3  # bins between the two ways' cells


def sweep(run: Runner, strips: Strips, halo: int, width: int, shift: int = 0) -> np.ndarray:
    """Each of the network's outputs, as a band of `width` diagonals."""
    length, mappable = len(strips.counts), strips.profile[:, 0]
    # Wide bands get shorter strips, to bound the memory.
    rows = max(_STRIP_ROWS * FARTHEST // max(strips.width, FARTHEST // 2) // CELL * CELL, 4 * halo)
    starts = [at for at in range(-shift, length, rows) if mappable[max(at, 0) : at + rows].any()]
    layers = None
    outputs = run.map(strips.cut(at - halo, rows + 2 * halo) for at in starts)
    for start, output in zip(starts, outputs, strict=True):
        if layers is None:
            layers = np.zeros((len(output), shift + length + rows, width), np.float32)
        layers[:, shift + start :][:, :rows] = output[:, halo : halo + rows, :width]
    assert layers is not None
    return layers[:, shift : shift + length]


def sweep_both_ways(run: Runner, strips: Strips, halo: int, width: int) -> np.ndarray:
    """The network's own errors differ between the two ways, so their mean has less."""
    layers, shares = sweep(run, strips, halo, width), _BACK_SHARES[:width]
    length = len(strips.counts)
    # Narrow strips are a second program, which one strip's work would not pay to compile.
    back = strips.mirrored(_BACK_DIAGONALS if length > _STRIP_ROWS else strips.width)
    others = sweep(run, back, halo, len(shares), (_BACK_SHIFT - length) % CELL)
    for near, other in zip(layers[..., : len(shares)], others, strict=True):
        near += shares * (upstream(other)[::-1] - near)
    return layers
