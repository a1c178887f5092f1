"""Scores an enhanced real library against an independent one, beside the smoother.

Each figure is a mean Poisson deviance of the second library's reads, from the second diagonal to
2 Mb. `benchmarks.accuracy` prints them.

- Real: the first library predicts the second.
- Refitted: with the second's own coverage and decay, which no model could know.
- Twins: the two are pooled and dealt out again, so that they differ by counting noise alone.
- Floor: what the true rates would score on twins.
"""

import numpy as np

from benchmarks.common import data_dir
from hicarn_jax import Enhancer, open_map
from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band, bin_totals, outer
from hicarn_jax.contacts.decay import calibrated
from hicarn_jax.contacts.hidden_reads import poisson_deviance, scored_pixels, split_reads
from hicarn_jax.contacts.hot_pixels import hot_pixels, tamed
from hicarn_jax.contacts.scatter import measure_scatter
from hicarn_jax.evaluation.smoother import smooth

_REACH = 2_000_000
# The smoother gets the best of these on the answer, as duplicates mislead its own choice.
_SIGMAS = [None, *([near, 1.5 * near, 2.5 * near] for near in (0.6, 1.0, 1.5, 2.5))]
_PEOPLE = ("GM19239", "GM19238", "GM19240", "HG00512", "HG00513", "HG00731", "HG00732")
_PAIRS = {
    "H1": ("replicates/H1_rep{}_chr12_40kb", 1, 2),
    "mESC": ("conditions/mESC_CTCF_AID_Ctrl_rep{}_40kb", 1, 2),
    "mESC, no CTCF": ("conditions/mESC_CTCF_AID_Auxin_rep{}_40kb", 1, 2),
    "GM12878, HindIII": ("replicates/GM12878_HindIII_rep{}_chr22_40kb", 2, 1),
    "GM12878, deep": ("replicates/GM12878_{}_chr22_50kb", "replicate", "primary"),
    "HCT116": ("replicates/HCT116_HIC00{}_chr22_100kb", 1, 2),
    "HCT116, two batches": ("replicates/HCT116_HIC00{}_chr22_100kb", 4, 2),
    **{f"LCL {name}": (f"replicates/LCL_{name}_Rep{{}}_chr22_40kb", 1, 2) for name in _PEOPLE},
}


def library(name: str, enhancer: Enhancer) -> Band:
    contacts = open_map(data_dir() / "hic" / f"{name}.cool")
    width = enhancer.context_width(_REACH // contacts.bins.resolution)
    bands = (contacts.band(chrom, width) for chrom in contacts.bins.sizes)
    return max(bands, key=lambda band: band.counts.sum())


def deviances(first: Band, second: Band, enhancer: Enhancer) -> dict[str, np.ndarray]:
    """For the smoother and the model: as they are, refitted, and on reads drawn from them."""
    width = _REACH // first.resolution
    scored = scored_pixels(first.mask & second.mask, first.width)
    for band in (first, second):
        scored[hot_pixels(band)[0]] = False  # the model copies them, and the smoother cannot
    scored = scored[:, :width]
    reads, rng = second.counts[:, :width] * scored, np.random.default_rng(0)

    def scores(estimate: Band) -> np.ndarray:
        rates = estimate.counts[:, :width] * scored
        rates *= reads.sum() / rates.sum()
        refitted = rates.copy()
        for _ in range(10):
            refitted *= outer(np.sqrt(ratio(bin_totals(reads), bin_totals(refitted))), width)
            calibrated(refitted, reads)
        cases = (reads, rates), (reads, refitted), (rng.poisson(rates), rates)
        return np.array([poisson_deviance(*case)[scored].mean() for case in cases])

    smoothed = (scores(smooth(tamed(first), sigmas)) for sigmas in _SIGMAS)
    return {
        "smoother": min(smoothed, key=lambda own: own[0]),
        "model": scores(enhancer(first, width)),
    }


def _row(name: str, enhancer: Enhancer) -> dict[str, object]:
    pattern, *ends = _PAIRS[name]
    first, second = (library(pattern.format(end), enhancer) for end in ends)
    pooled = Band(first.counts + second.counts, first.resolution)
    share = float(first.counts.sum() / pooled.counts.sum())
    real = deviances(first, second, enhancer)
    twins = deviances(*split_reads(pooled, share, np.random.default_rng(0)), enhancer)

    def both(scores: dict[str, np.ndarray], place: int) -> str:
        return f"{scores['model'][place]:.3f} ({scores['smoother'][place]:.3f})"

    return {
        "Libraries": name,
        "Depths": f"{first.depth:.0f}, {second.depth:.0f}",
        "Scatters": ", ".join(f"{measure_scatter([tamed(one)]):.2f}" for one in (first, second)),
        "Real": both(real, 0),
        "Refitted": both(real, 1),
        "Twins": both(twins, 0),
        "Floor": f"{twins['model'][2]:.3f}",
    }


def rows(enhancer: Enhancer) -> list[dict[str, object]]:
    return [_row(name, enhancer) for name in _PAIRS]
