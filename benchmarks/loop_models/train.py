"""Trains the shipped loop networks, and writes them to hicarn_jax/pretrained/loops.

    python -m benchmarks.loop_models.train [peaks] [reads] [denoised] [correction]

It needs $HICARN_DATA, 6 GB, and about 15 minutes of one core. The other parts use the network of
`peaks`, and `denoised` and `correction` use the default enhancer: run those two again when it
changes. Settings were chosen with chr17, chr20 and half of chr10 held out; this trains on all.
"""

import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from benchmarks.common import run_parts
from benchmarks.loop_models.caller import (
    placed,
    train_company,
    train_dots,
    train_level,
    train_place,
)
from benchmarks.loop_models.correction import correction_rows, train_correction
from benchmarks.loop_models.denoising import denoised_field
from benchmarks.loop_models.fitting import save
from benchmarks.loop_models.maps import Example, domain_maps, real_maps, simulated_maps, varied
from benchmarks.loop_models.peaks import some_pairs, train_prior
from benchmarks.loop_models.rows import Rows
from hicarn_jax import Enhancer
from hicarn_jax.callers.loops.field import LoopField
from hicarn_jax.contacts.scatter import measure_scatter

_GUIDED_SHARE = 0.4  # of simulated maps with loops


def reads() -> None:
    rng = np.random.default_rng(1)
    examples = itertools.chain(real_maps(rng), simulated_maps(rng, 440))
    _train_caller(
        "reads", examples, lambda one, scatter: LoopField(one.band, scatter=scatter), rng, 10_000
    )


def denoised() -> None:
    rng, enhancer = np.random.default_rng(2), Enhancer()
    examples = itertools.chain(_some(real_maps(rng), 0.35, rng), simulated_maps(rng, 200))
    _train_caller(
        "denoised",
        examples,
        functools.partial(denoised_field, enhancer=enhancer, rng=rng),
        rng,
        6000,
    )


def correction() -> None:
    rng = np.random.default_rng(3)
    simulated = (one for one in simulated_maps(rng, 120) if len(one.loops))
    examples = itertools.chain(_some(real_maps(rng), 0.25, rng), domain_maps(rng), simulated)
    gain, spread = train_correction(*correction_rows(examples, Enhancer(), rng))
    save("gain", gain)
    save("spread", spread)


def _train_caller(
    kind: str,
    examples: Iterable[Example],
    field_of: Callable[[Example, float], LoopField],
    rng: np.random.Generator,
    steps: int,
) -> None:
    alone, guided = [], []
    for example in (varied(one, rng) for one in examples):
        field = field_of(example, measure_scatter([example.band]) if example.spoiled else 1.0)
        alone.append(Rows.of(example, field))
        if len(example.loops) and (example.chrom or rng.random() < _GUIDED_SHARE):
            guided.append(Rows.of(example, field, some_pairs(example, rng)))
    dots = train_dots(alone, steps)
    save(f"{kind}_dots", dots)
    if kind == "reads":
        save("reads_place", place := train_place(alone))
        alone = [placed(one, place) for one in alone]
    save(f"{kind}_company", company := train_company(alone, dots))
    save(f"{kind}_level", train_level(alone, dots, company))
    del alone
    save(f"{kind}_guided_dots", dots := train_dots(guided, steps * 2 // 3))
    save(f"{kind}_guided_company", train_company(guided, dots))


def _some(examples: Iterable[Example], share: float, rng: np.random.Generator) -> Iterator[Example]:
    return (one for one in examples if rng.random() < share)


if __name__ == "__main__":
    parts = {
        "peaks": lambda: save("peaks", train_prior(np.random.default_rng(4))),
        "reads": reads,
        "denoised": denoised,
        "correction": correction,
    }
    run_parts(parts, sys.argv[1:])
