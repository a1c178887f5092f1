"""How much of the enrichment of Rao's loops survives thinning and enhancement.

    python -m benchmarks.loop_retention [MODEL]

Enrichment is that of a pile-up of observed over expected: its centre pixel over its ring, 4 to
6 bins away. It needs $HICARN_DATA.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax import Enhancer, open_map
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.decay import coverage, distance_decay

_LISTS = {
    "GM12878_chr21": "GM12878_loops_hg19",
    "GM12878_chr4": "GM12878_loops_hg19",
    "CH12_chr19": "CH12_loops_mm9",
}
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
    data, enhancer = Path(os.environ["HICARN_DATA"], "hic"), Enhancer(model)
    stacks: dict[str, list[np.ndarray]] = {}
    for name, listing in _LISTS.items():
        chrom = name.split("_")[1]
        loops = pd.read_csv(
            data / "lists" / f"{listing}.bedpe.gz", sep="\t", header=None, comment="#"
        )
        bands = {
            kind: open_map(data / "test" / f"{name}.{kind}.cool").band(
                chrom, enhancer.context_width(_WIDTH)
            )
            for kind in ("deep", "down16", "down64")
        }
        for kind, band in bands.items():
            shown = band if kind == "deep" else enhancer(band, _WIDTH)
            stacks.setdefault(kind, []).extend(
                snippets(shown, bands["deep"], loops[loops[0] == chrom])
            )
    for kind, stack in stacks.items():
        kept = np.log(enrichment(stack)) / np.log(enrichment(stacks["deep"]))
        print(
            f"{kind}: {len(stack)} loops, enrichment {enrichment(stack):.2f}, {kept:.1%} of the log"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
