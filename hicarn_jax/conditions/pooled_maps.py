"""Each condition's libraries as one map: enhanced from equal depths, or a stretch of its reads."""

import functools
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.conditions.measuring import Chromosome
from hicarn_jax.conditions.reach import Reach
from hicarn_jax.conditions.study import SIDES, Study
from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.region import Excerpt, read_region
from hicarn_jax.contacts.thin import chrom_rng, thin
from hicarn_jax.io.write import create_map

if TYPE_CHECKING:
    from hicarn_jax.inference.enhancer import Enhancer

_PICTURE_MARGIN = 30  # bins


def save_matched_maps(
    study: Study,
    parts: Sequence[Chromosome],
    reach: Reach,
    enhancer: "Enhancer",
    seed: int,
    folder: Path,
) -> None:
    """A.enhanced.cool and B.enhanced.cool. Loops fade more in a shallower map, hence one depth."""
    from hicarn_jax.inference.enhance_file import enhance

    def matched(side: int) -> Iterator[Pixels]:
        width = enhancer.context_width(reach.width)
        for part in parts:
            bands = (study.band(one, part.name, width).counts for one in study.libraries(side))
            counts = functools.reduce(np.add, bands)
            # Each chromosome on its own, as the two may differ in copy number.
            rng = chrom_rng(seed, f"{plain_name(part.name)} matched")
            kept = thin(counts, part.reads.min() / part.reads[side], rng)
            yield to_pixels(kept, study.bins.spans[part.name].start)

    distance = reach.width * reach.resolution
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for side, name in enumerate(SIDES):
            raw, metadata = Path(scratch, f"{name}.cool"), {"condition": study.labels[side]}
            with create_map(raw, study.bins, metadata=metadata) as writer:
                writer.write(matched(side), np.int32)
            target = folder / f"{name}.enhanced.cool"
            enhance(raw, target, model=enhancer, max_distance=distance, progress=False)


def excerpt_around(study: Study, feature: pd.Series, reach: Reach) -> Excerpt:
    """Each condition's reads around a row of loops or of boundaries."""
    spelled = {plain_name(chrom): chrom for chrom in study.spellings}
    chrom = spelled[plain_name(feature.iloc[0])]
    ends = feature.filter(regex="^(start|end)").astype(int) // reach.resolution
    margin = _PICTURE_MARGIN + reach.window * ("chrom" in feature)
    rows = range(len(study.bins.spans[chrom]))[max(ends.min() - margin, 0) : ends.max() + margin]
    counts = np.zeros((2, len(rows), len(rows)), np.float32)
    for contacts, side in zip(study.maps, study.sides, strict=True):
        counts[side] += tamed(read_region(contacts, chrom, rows, len(rows))).counts
    bands = {
        label: Band(own, reach.resolution) for label, own in zip(study.labels, counts, strict=True)
    }
    return Excerpt(chrom, rows.start * reach.resolution, bands)
