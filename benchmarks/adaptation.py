"""What `--adapt` gains on real maps that are unlike the training data.

    python -m benchmarks.adaptation [NAME ...]

Each map's reads are split in two. One part is enhanced, with and without adapting, and is scored
on the other, which neither the tuning nor its own test saw. It needs $HICARN_DATA.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hicarn_jax
from benchmarks.common import data_dir, show
from hicarn_jax.contacts.hidden_reads import poisson_deviance, scored_pixels
from hicarn_jax.inference.enhancer import enhanced_distance

# The file, the chromosome if it names none, and the share of the reads that is enhanced.
_MAPS = {
    "Fly, 100 kb": ("formats/v9_fly_100kb.hic", None, 1 / 16),
    "K562 chr22, 5 kb": ("formats/chr22_5kb.RAWobserved.gz", "chr22", 1 / 2),
    "CH12 chr19, 10 kb": ("test/CH12_chr19.deep.cool", None, 1 / 16),
}


def measured(name: str, folder: Path) -> dict[str, object]:
    file, chrom, share = _MAPS[name]
    source, shallow, enhanced = data_dir() / "hic" / file, folder / "in.cool", folder / "out.cool"
    hicarn_jax.downsample(source, shallow, ratio=1 / share, chroms=chrom)
    whole, part = hicarn_jax.open_map(source, None, chrom), hicarn_jax.open_map(shallow)
    width = enhanced_distance(None, part.bins.resolution) // part.bins.resolution
    deviances = []
    for adapt in (False, True):
        started = time.perf_counter()
        record = hicarn_jax.enhance(shallow, enhanced, adapt=adapt, progress=False)
        seconds, pixels = time.perf_counter() - started, []
        for one in record.chroms:
            seen = part.band(one, width)
            unseen = whole.band(one, width).counts - seen.counts
            rates = hicarn_jax.open_map(enhanced).band(one, width).counts * (1 / share - 1)
            pixels.append(poisson_deviance(unseen, rates, 1e-4)[scored_pixels(seen.mask, width)])
        deviances.append(float(np.concatenate(pixels).mean()))
    assert record.adaptation
    return {
        "Map": name,
        "Reads": f"1/{1 / share:g}",
        "Depth": record.input_depth,
        "Kept": "yes" if record.adaptation.kept else f"no: {record.adaptation.reason}",
        "Deviance": f"{deviances[0]:.4f}",
        "Adapted": f"{deviances[1]:.4f}",
        "Seconds": seconds,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        names = [
            name for name in _MAPS if not sys.argv[1:] or name.split()[0].strip(",") in sys.argv[1:]
        ]
        show("Deviance of unseen reads", [measured(name, Path(scratch)) for name in names])
