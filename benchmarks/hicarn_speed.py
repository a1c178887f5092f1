"""Times HiCARN-1 beside the PyTorch baseline, on a GPU if there is one and else on the CPU.

    python -m benchmarks.hicarn_speed

Both sides train with the whole loss, on random VGG weights and random tiles.
"""

import os
import time

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs room too

import dataclasses

import jax
import numpy as np
from flax import jax_utils

from benchmarks import torch_baseline
from benchmarks.torch_baseline import BATCH, TILE, TILES_PER_BIN
from hicarn_jax import Enhancer, default_config, load_checkpoint
from hicarn_jax.contacts.band import Band
from hicarn_jax.methods import build_method
from hicarn_jax.methods.hicarn.tiles import OVERLAPPING_STRIDE, Tiling
from hicarn_jax.models.vgg import VGG16
from hicarn_jax.simulation.chromosome import simulate_chromosome
from hicarn_jax.training import steps

_WIDTH = 200
_OUR_TILES_PER_BIN = 6 / TILE


def enhancing(bins: int, dtype: str, paper_tiles: bool) -> tuple[float, float]:
    """Megabases and tiles a second, from a band of counts to a band of counts, once compiled."""
    checkpoint = load_checkpoint("hicarn1")
    config = checkpoint.config
    config.model.dtype = dtype
    description = dataclasses.replace(checkpoint.description, config=config.to_dict())
    enhancer = Enhancer(
        dataclasses.replace(checkpoint, description=description), paper_tiles=paper_tiles
    )
    rng = np.random.default_rng(0)
    rates = simulate_chromosome(bins, rng, depth=4).rates.counts
    band = Band(np.pad(rng.poisson(rates), ((0, 0), (0, 20))).astype(np.float32), 10_000)
    enhancer(band.crop(0, 80), _WIDTH)
    started = time.perf_counter()
    enhancer(band, _WIDTH)
    seconds, mappable = time.perf_counter() - started, int(band.mask.sum())
    tiles = len(Tiling(mappable, _WIDTH, TILE if paper_tiles else OVERLAPPING_STRIDE).corners)
    return mappable / 100 / seconds, tiles / seconds


def training_rate(count: int, dtype: str) -> float:
    """Tiles a second."""
    config = default_config("hicarn1")
    config.model.dtype = dtype
    method = build_method(config)
    low, high = np.random.default_rng(0).random((2, BATCH, TILE, TILE, 1), np.float32)
    optimizer = method.optimizer(1000)
    state = steps.replicated(steps.initial_state(method, optimizer, {"low": low[0]}))
    vgg = jax_utils.replicate(jax.jit(VGG16().init)(jax.random.key(0), low[:1])["params"])
    step, batch = (
        steps.make_train_step(method, optimizer),
        steps.shard({"low": low, "high": high}, BATCH),
    )

    def seconds_for(calls: int) -> float:
        nonlocal state
        started = time.perf_counter()
        for _ in range(calls):
            state, _ = step(state, vgg, batch)
        jax.block_until_ready(state)
        return time.perf_counter() - started

    seconds_for(1 + count // 10)
    return BATCH * count / seconds_for(count)


def main() -> None:
    on_cpu = jax.default_backend() == "cpu"
    device, scale = ("cpu", 1) if on_cpu else ("cuda", 50)
    dtypes = ("float32",) if on_cpu else ("float32", "bfloat16")
    print(jax.devices())

    original = torch_baseline.inference_rate(384 * scale, device=device)
    per_second = original / TILES_PER_BIN / 100
    print(f"PyTorch as published: {original:.0f} tiles/s, {per_second:.2f} Mb/s")
    for bfloat16 in (False, True):
        rate = torch_baseline.inference_rate(
            384 * scale, batch=8 if on_cpu else 256, tuned=True, bfloat16=bfloat16, device=device
        )
        print(f"PyTorch tuned, {'bfloat16' if bfloat16 else 'float32'}: {rate:.0f} tiles/s")
    for dtype in dtypes:
        for paper_tiles in (True, False):
            megabases, tiles = enhancing(4000 if on_cpu else 25_000, dtype, paper_tiles)
            print(
                f"ours, {dtype}, {'paper' if paper_tiles else 'overlapping'} tiles: {tiles:.0f} "
                f"tiles/s, {megabases:.2f} Mb/s; {megabases / per_second:.2f}x"
            )

    original = torch_baseline.training_rate(2 * scale, device)
    print(f"training, PyTorch as published: {original:.1f} tiles/s")
    for dtype in dtypes:
        ours = training_rate(2 * scale, dtype)
        epoch = ours / original * TILES_PER_BIN / _OUR_TILES_PER_BIN
        print(
            f"training, ours, {dtype}: {ours:.1f} tiles/s; "
            f"a step {ours / original:.2f}x, an epoch {epoch:.2f}x"
        )


if __name__ == "__main__":
    main()
