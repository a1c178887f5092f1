"""How much of the enrichment of Rao's loops survives thinning and enhancement.

    python -m benchmarks.loop_retention [MODEL]

Enrichment is that of a pile-up of observed over expected: its centre pixel over its ring, 4 to
6 bins away. It needs $HICARN_DATA.
"""

import collections
import math
import sys

import numpy as np
import pandas as pd

from benchmarks.common import RAO_LISTS, data_dir, real_map, show
from hicarn_jax import Enhancer, open_map
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.decay import coverage, distance_decay

_RADIUS = 6
_WIDTH = 200


def snippets(band: Band, deep: Band, loops: pd.DataFrame) -> list[np.ndarray]:
    """Each loop's surroundings, over what the deep map's decay and coverage expect."""
    decay = distance_decay(deep)
    expected = (outer(coverage(deep, decay), deep.width) * decay)[:, :_WIDTH]
    ratio = band.counts[:, :_WIDTH] / np.where(expected > 0, expected, np.nan)
    rows, columns = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
    anchors = [(loops[end] + loops[end + 1]) // 2 // band.resolution for end in (1, 4)]
    return [
        ratio[first + rows, second - first + columns - rows]
        for first, second in zip(*anchors, strict=True)
        if 2 * _RADIUS + 2 <= second - first < _WIDTH - 2 * _RADIUS
        and second + _RADIUS < len(deep)
        and deep.mask[[first, second]].all()
    ]


def enrichment(stack: list[np.ndarray]) -> float:
    pile = np.nanmean(stack, axis=0)
    ring = np.abs(np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]).max(axis=0) >= 4
    return float(pile[_RADIUS, _RADIUS] / pile[ring].mean())


def main(model: str = "multiscale") -> None:
    enhancers = {"Enhanced": Enhancer(model), "Without the lift": Enhancer(model, lift_peaks=False)}
    width = enhancers["Enhanced"].context_width(_WIDTH)
    stacks: dict[str, list[np.ndarray]] = collections.defaultdict(list)
    for name, listing in RAO_LISTS.items():
        chrom, path = name.split("_")[1], data_dir() / "hic" / "lists" / f"{listing}.bedpe.gz"
        loops = pd.read_csv(path, sep="\t", header=None, comment="#")
        loops, deep = loops[loops[0] == chrom], open_map(real_map(name)).band(chrom, width)
        stacks["Deep"] += snippets(deep, deep, loops)
        for ratio in (16, 64):
            shallow = open_map(real_map(name, f"down{ratio}")).band(chrom, width)
            for kind, enhancer in enhancers.items():
                found = snippets(enhancer(shallow, _WIDTH), deep, loops)
                stacks[f"{kind}, from 1/{ratio}"] += [ratio * snippet for snippet in found]
    centres = {kind: np.array(stack)[:, _RADIUS, _RADIUS] for kind, stack in stacks.items()}
    rows = [
        {
            "Map": kind,
            "Enrichment": enrichment(stack),
            "Of its logarithm, %": 100 * math.log(enrichment(stack), enrichment(stacks["Deep"])),
            "RMS error of one centre": np.sqrt(np.mean((centres[kind] - centres["Deep"]) ** 2)),
        }
        for kind, stack in stacks.items()
    ]
    show(f"{len(stacks['Deep'])} loops", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
