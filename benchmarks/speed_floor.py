"""Sets the time to enhance a genome beside the PyTorch baseline's, and beside its floor."""

import os
import tempfile
import timeit
from pathlib import Path

import jax
import numpy as np

import hicarn_jax
from benchmarks import torch_baseline
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band
from hicarn_jax.methods.multiscale.method import MultiscaleMethod
from hicarn_jax.methods.multiscale.strips import Strips

_BASELINE_TILES = 512
_ROWS = 1024
_SIDE = 2048


def against_baseline(output: Path, seconds: float) -> str:
    rate = torch_baseline.inference_rate(_BASELINE_TILES)
    baseline = len(hicarn_jax.open_map(output).bins) * torch_baseline.TILES_PER_BIN / rate
    return (
        f"At {rate:.1f} tiles a second, the baseline needs {baseline:,.0f} s for the genome, so "
        f"`hicarn enhance` is {baseline / seconds:.0f} times as fast."
    )


def against_floor(output: Path, seconds: float) -> str:
    """The two parts could overlap, so the floor is the larger."""
    enhanced = hicarn_jax.open_map(output)
    assert enhanced.enhancement
    width = enhanced.enhancement.max_distance // enhanced.bins.resolution
    work, size = len(enhanced.bins) * _operations_a_bin(width), output.stat().st_size
    matrix_rate, write_rate = _matrix_rate(), _write_rate(output)
    computing, writing = work / matrix_rate, size / write_rate
    return (
        f"The network needs {work / 1e9:,.0f} GFLOP, which is {computing:.1f} s at the "
        f"{matrix_rate / 1e9:.0f} GFLOP/s of a large float32 matrix product. The output's "
        f"{size / 1e6:.0f} MB take {writing:.1f} s at the disk's {write_rate / 1e6:,.0f} MB/s. "
        f"The command takes {seconds / max(computing, writing):.1f} times the larger of the two."
    )


def _operations_a_bin(width: int) -> float:
    """By XLA's count, of what a longer strip adds: the overlap of strips is not needed work."""
    checkpoint = hicarn_jax.load_checkpoint(DEFAULT_MODEL)
    method = MultiscaleMethod(checkpoint.config)
    strips = Strips.of(Band(np.ones((2 * _ROWS, method.context_width(width)), np.float32), 10_000))

    rates = jax.jit(lambda params, batch: method.network.apply({"params": params}, **batch)[0])

    def count(rows: int) -> float:
        batch = {name: array[None] for name, array in strips.cut(0, rows).items()}
        lowered = rates.lower(checkpoint.params, batch)
        return dict(lowered.cost_analysis() or {})["flops"]

    return (count(2 * _ROWS) - count(_ROWS)) / _ROWS


def _matrix_rate() -> float:
    matrix = jax.random.uniform(jax.random.key(0), (_SIDE, _SIDE))
    times = timeit.repeat(lambda: (matrix @ matrix).block_until_ready(), number=1, repeat=10)
    return 2 * _SIDE**3 / min(times)


def _write_rate(output: Path) -> float:
    """Of the same bytes, through to the disk."""
    data = output.read_bytes()

    def write() -> None:
        with tempfile.TemporaryFile(dir=output.parent) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    return len(data) / min(timeit.repeat(write, number=1, repeat=3))
