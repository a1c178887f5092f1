"""Enhances a map from file to file, one chromosome at a time."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator

import numpy as np
from tqdm.auto import tqdm

from hicarn_jax import __version__
from hicarn_jax.checkpoint import Checkpoint
from hicarn_jax.common.chroms import chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import map_ahead
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band, with_band
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.contact_map import ContactMap, only_chroms
from hicarn_jax.contacts.provenance import Enhancement
from hicarn_jax.contacts.read import open_map
from hicarn_jax.contacts.rounding import rounded, row_offsets
from hicarn_jax.contacts.thin import chrom_rng
from hicarn_jax.contacts.write import check_target, create_map, holds_one_chromosome
from hicarn_jax.enhancer import (
    Enhancer,
    as_enhancer,
    band_width,
    check_depth_factor,
    default_distance,
)
from hicarn_jax.methods.base import MIN_BINS

_log = logging.getLogger(__name__)


def enhance(
    source: PathLike,
    target: PathLike,
    *,
    resolution: int | None = None,
    model: PathLike | Checkpoint | Enhancer = DEFAULT_MODEL,
    chroms: Iterable[str] | str | None = None,
    max_distance: int | None = None,
    depth_factor: float = 1.0,
    balance: bool = False,
    integer: bool = False,
    paper_tiles: bool = False,
    progress: bool = True,
) -> Enhancement:
    """Writes `target` (.cool, .mcool, .hic, .npz): `source` with expected counts for its reads.

    Contacts `max_distance` or more apart (by default 2 Mb, or 400 bins if that is less), between
    chromosomes, and outside `chroms` are carried over. Every pixel is multiplied by
    `depth_factor`, and `integer` rounds it without bias. The output has weights if the input
    has, or if `balance` asks for them.
    """
    check_depth_factor(depth_factor)
    check_target(target)
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    contacts.refuse_enhanced()
    if holds_one_chromosome(target):
        contacts = only_chroms(contacts, chroms)
    bins, chosen, weights = contacts.bins, contacts.select(chroms), contacts.weights()
    enhancer = as_enhancer(model, paper_tiles)
    enhancer.check_resolution(bins.resolution)
    max_distance = default_distance(bins.resolution) if max_distance is None else max_distance
    width = band_width(max_distance, bins.resolution, max(len(bins.spans[c]) for c in chosen))
    with create_map(
        target,
        bins,
        metadata=contacts.metadata,
        balance=balance or weights is not None,
        like=weights,
        inputs=[contacts.path],
    ) as writer:
        run = _GenomePass(contacts, enhancer, set(chosen), width)
        with tqdm(
            total=len(bins) * bins.resolution,
            desc="Enhancing",
            unit="bp",
            unit_scale=True,
            leave=False,
            delay=0.5,
            disable=not progress,
        ) as bar:
            writer.write(
                run.pixels(depth_factor, integer, bar), np.int32 if integer else np.float32
            )
        record = Enhancement(
            model=enhancer.checkpoint.name,
            version=__version__,
            resolution=bins.resolution,
            max_distance=max_distance,
            depth_factor=depth_factor,
            input_depth=run.depth,
            input_contacts=run.reads,
            chroms=tuple(run.enhanced),
        )
        writer.metadata.update(record.as_metadata())
    if run.too_short:
        _log.warning(
            f"Too short or too empty to enhance, and carried over: {listing(run.too_short)}."
        )
    return record


@dataclasses.dataclass
class _GenomePass:
    """Enhances the next chromosome while the last one is being written."""

    contacts: ContactMap
    enhancer: Enhancer
    chosen: set[str]
    width: int
    reads: int = 0
    enhanced: dict[str, tuple[float, int]] = dataclasses.field(default_factory=dict)
    too_short: list[str] = dataclasses.field(default_factory=list)

    @property
    def depth(self) -> float:
        depths, mappable_bins = zip(*self.enhanced.values(), strict=True)
        return float(np.average(depths, weights=mappable_bins))

    def pixels(self, depth_factor: float, integer: bool, bar: tqdm) -> Iterator[Pixels]:
        bins = self.contacts.bins
        for chrom, rates in zip(bins.spans, map_ahead(self._rates, bins.spans, 1), strict=True):
            span, chunks = bins.spans[chrom], self._counted(self.contacts.pixels(chrom, raw=True))
            offsets = row_offsets(len(span), chrom_rng(0, f"{chrom} rounding"))
            for chunk in with_band(chunks, rates, span) if rates else chunks:
                if depth_factor != 1:
                    chunk = chunk._replace(value=chunk.value * float(depth_factor))
                yield rounded(chunk, offsets[chunk.row - span.start]) if integer else chunk
            bar.update(len(span) * bins.resolution)
        if not self.reads:
            raise InputError(f"{self.contacts.path} has no contacts.")
        if not self.enhanced:
            raise InputError(
                f"nothing to enhance in {self.contacts.path}: no chosen chromosome has contacts in "
                f"{MIN_BINS} bins of {bins.resolution} bp. Pass other --chroms, or finer bins."
            )

    def _rates(self, chrom: str) -> Band | None:
        if chrom not in self.chosen:
            return None
        band = self.contacts.band(chrom, self.enhancer.context_width(self.width), raw=True)
        if not self.enhancer.can_enhance(band):
            self.too_short += [chrom] if band.mask.any() else []
            return None
        self.enhanced[chrom] = (band.depth, int(band.mask.sum()))
        return self.enhancer(band, self.width)

    def _counted(self, chunks: Iterable[Pixels]) -> Iterator[Pixels]:
        for chunk in chunks:
            self.reads += int(chunk.value.sum(dtype=np.float64))
            yield chunk
