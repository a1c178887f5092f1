"""Enhances a map from file to file, one chromosome at a time."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator

import numpy as np
from tqdm.auto import tqdm

from hicarn_jax import __version__
from hicarn_jax.checkpoint import Checkpoint
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import map_ahead
from hicarn_jax.config import DEFAULT_MAX_DISTANCE, DEFAULT_MODEL
from hicarn_jax.contacts.band import Band, with_band
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.provenance import Enhancement
from hicarn_jax.contacts.read import open_map
from hicarn_jax.contacts.write import create_map
from hicarn_jax.enhancer import Enhancer, as_enhancer, band_width, check_depth_factor

_log = logging.getLogger(__name__)


def enhance(
    source: PathLike,
    target: PathLike,
    *,
    resolution: int | None = None,
    model: PathLike | Checkpoint | Enhancer = DEFAULT_MODEL,
    chroms: Iterable[str] | str | None = None,
    max_distance: int = DEFAULT_MAX_DISTANCE,
    depth_factor: float = 1.0,
    balance: bool = False,
    paper_tiles: bool = False,
    progress: bool = True,
) -> Enhancement:
    """Writes `target` (.cool, .mcool or .hic): `source` with expected counts in place of reads.

    Contacts `max_distance` or more apart, between chromosomes, and outside `chroms` are
    carried over. Every pixel is multiplied by `depth_factor`. The output has weights if the
    input has, or if `balance` asks for them.
    """
    check_depth_factor(depth_factor)
    contacts = open_map(source, resolution)
    contacts.refuse_enhanced()
    bins, chosen, weights = contacts.bins, contacts.select(chroms), contacts.weights()
    width = band_width(max_distance, bins.resolution, max(len(bins.spans[c]) for c in chosen))
    with create_map(
        target,
        bins,
        metadata=contacts.metadata,
        balance=balance or weights is not None,
        like=weights,
        inputs=[contacts.path],
    ) as writer:
        enhancer = as_enhancer(model, paper_tiles)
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
            writer.write(run.pixels(depth_factor, bar))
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
        if not self.enhanced:
            return 0.0
        depths, mappable_bins = zip(*self.enhanced.values(), strict=True)
        return float(np.average(depths, weights=mappable_bins))

    def pixels(self, depth_factor: float, bar: tqdm) -> Iterator[Pixels]:
        bins = self.contacts.bins
        for chrom, rates in zip(bins.spans, map_ahead(self._rates, bins.spans, 1), strict=True):
            chunks = self._counted(self.contacts.pixels(chrom, raw=True))
            for chunk in with_band(chunks, rates, bins.spans[chrom]) if rates else chunks:
                yield (
                    chunk
                    if depth_factor == 1
                    else chunk._replace(value=chunk.value * float(depth_factor))
                )
            bar.update(len(bins.spans[chrom]) * bins.resolution)
        if not self.reads:
            raise InputError(f"{self.contacts.path} has no contacts.")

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
