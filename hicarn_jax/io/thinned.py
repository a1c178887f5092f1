"""Writes a map with a random share of another's reads."""

from collections.abc import Iterator

import numpy as np

from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.contact_map import ContactMap, only_chroms
from hicarn_jax.contacts.thin import chrom_rng, thin
from hicarn_jax.io.read import MapSource, open_map
from hicarn_jax.io.write import check_target, create_map


def downsample(
    source: MapSource,
    target: PathLike,
    *,
    ratio: float,
    seed: int = 0,
    resolution: Length | None = None,
    chroms: Chroms = None,
) -> int:
    """Keeps a random share of a map's reads, as shallower sequencing would have.

    Args:
        source: A map of raw counts.
        target: The file to write: .cool, .mcool, .hic or .npz.
        ratio: Each read is kept with probability 1 / `ratio`.
        seed: The same seed keeps the same reads.
        resolution: The bin size. By default that of the source's only map, or else 10 kb.
        chroms: The output holds only these chromosomes. By default all.

    Returns:
        The number of reads kept.
    """
    if not 1 <= ratio < np.inf:
        raise InputError(
            f"the ratio is 1 or more (--ratio=16 keeps one read in 16), not {ratio:g}."
        )
    check_target(target)
    chroms = chrom_names(chroms)
    contacts = only_chroms(open_map(source, resolution, chroms), chroms)
    contacts.refuse_enhanced()
    weights, total = contacts.weights(), 0

    def chunks() -> Iterator[Pixels]:
        nonlocal total
        for chunk in _thinned(contacts, 1 / ratio, seed):
            total += int(chunk.value.sum())
            yield chunk
        if not total:
            raise InputError(f"no read of {contacts.path} is left. Pass a smaller --ratio.")

    with create_map(
        target,
        contacts.bins,
        metadata={**contacts.metadata, "downsampled": {"ratio": ratio, "seed": seed}},
        balance=weights is not None,
        like=weights,
        inputs=[contacts.path],
        columns=contacts.bin_columns(),
    ) as writer:
        writer.write(chunks(), np.int32)
    return total


def _thinned(contacts: ContactMap, share: float, seed: int) -> Iterator[Pixels]:
    spans = contacts.bins.spans
    keys = np.concatenate(
        [
            chrom_rng(seed, f"{chrom} partners").integers(1 << 64, size=len(span), dtype=np.uint64)
            for chrom, span in spans.items()
        ]
    )
    for chrom, span in spans.items():
        rng = chrom_rng(seed, chrom)
        for chunk in contacts.pixels(chrom, raw=True):
            kept, cis = chunk.value.astype(np.int64), chunk.column < span.stop
            kept[cis] = thin(kept[cis], share, rng)
            if not cis.all():
                row, column, reads = chunk.where(~cis)
                kept[~cis] = _thin_by_key(reads.astype(np.int64), share, keys[row] ^ keys[column])
            yield chunk._replace(value=kept).where(kept > 0)


def _thin_by_key(counts: np.ndarray, share: float, keys: np.ndarray) -> np.ndarray:
    """Binomial draws that depend on each pixel's own key, and not on the order of the pixels.

    Contacts between chromosomes are stored under whichever of the two comes first.
    """
    from pandas.util import hash_array

    uniform = ((hash_array(keys) >> np.uint64(12)) + 0.5) / 2.0**52
    # Most such pixels keep nothing or have one read, and need no quantile.
    kept = (uniform > (1 - share) ** counts).astype(np.int64)
    if (several := (kept > 0) & (counts > 1)).any():
        from scipy.stats import binom

        kept[several] = binom.ppf(uniform[several], counts[several], share)
    return kept
