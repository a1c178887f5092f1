"""Enhances a map from file to file, one chromosome at a time."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from tqdm.auto import tqdm

from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.process import return_free_memory
from hicarn_jax.common.threads import map_ahead
from hicarn_jax.common.version import __version__
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band, with_band
from hicarn_jax.contacts.bins import Pixels
from hicarn_jax.contacts.contact_map import ContactMap, only_chroms
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.provenance import READS_COLUMN, Enhancement
from hicarn_jax.contacts.rounding import rounded, row_offsets
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.contacts.thin import chrom_rng
from hicarn_jax.inference.enhancer import (
    Enhancer,
    Model,
    as_enhancer,
    band_width,
    check_depth_factor,
    enhanced_distance,
)
from hicarn_jax.io.read import MapSource, open_map
from hicarn_jax.io.write import check_target, create_map, holds_one_chromosome, is_cooler
from hicarn_jax.methods.base import MIN_BINS, Estimate

# Tracks need pandas and SciPy, which take a third of a small job's time to load.
if TYPE_CHECKING:
    from hicarn_jax.common.tables import Source
    from hicarn_jax.common.tracks.files import Tracks
    from hicarn_jax.inference.guiding import Guidance

ERROR_COLUMN = "standard_error"

_BINS_BETWEEN_RETURNS = 25_000  # memory that was returned is slow to touch again
_log = logging.getLogger(__name__)


def enhance(
    source: MapSource,
    target: PathLike,
    *,
    resolution: Length | None = None,
    model: Model = DEFAULT_MODEL,
    chroms: Chroms = None,
    max_distance: Length | None = None,
    depth_factor: float = 1.0,
    balance: bool = False,
    integer: bool = False,
    paper_tiles: bool = False,
    adapt: bool = False,
    uncertainty: bool = False,
    tracks: "Tracks | None" = None,
    motifs: "Source | None" = None,
    progress: bool = True,
) -> Enhancement:
    """Writes a copy of a map with expected counts in place of its reads.

    Contacts that are too far apart, between chromosomes, or outside `chroms` are carried over.
    Unless it is `integer`, a .cool or .mcool also keeps the source's counts, in the pixel column
    `reads`.

    Args:
        source: A map of raw counts.
        target: The file to write: .cool, .mcool, .hic or .npz.
        resolution: The bin size. By default the file's only one, or else 10 kb.
        model: A shipped model's name, a trained model's folder, a checkpoint or an `Enhancer`.
        chroms: Enhance only these. For a file that does not name its chromosome, its name.
        max_distance: Enhance contacts closer than this. By default 2 Mb, and at most 400 bins.
        depth_factor: Multiplies every pixel.
        balance: Add balancing weights even if the source has none.
        integer: Write whole counts, rounded without bias.
        paper_tiles: For hicarn1 and hicarn2, use the paper's tiles, which leave seams.
        adapt: First tune the model on this map, and use it if it predicts hidden reads better.
        uncertainty: Add the pixel column `standard_error` to a .cool or .mcool.
        tracks: CTCF or RAD21 peaks, as in `{"CTCF": "ctcf.narrowPeak"}`. They sharpen loops, as
            far as the reads agree with them.
        motifs: Stranded CTCF motifs, which give the peaks of `tracks` their directions.
        progress: Show a progress bar.

    Returns:
        The record that the output's metadata holds.
    """
    check_depth_factor(depth_factor)
    check_target(target)
    if uncertainty and not is_cooler(target):
        raise InputError(f"{target} has no place for standard errors. End it in .cool or .mcool.")
    chroms = chrom_names(chroms)
    contacts = open_map(source, resolution, chroms)
    contacts.refuse_enhanced()
    if holds_one_chromosome(target):
        contacts = only_chroms(contacts, chroms)
    bins, chosen, weights = contacts.bins, contacts.select(chroms), contacts.weights()
    guidance = None
    if tracks or motifs is not None:
        from hicarn_jax.inference.guiding import Guidance

        guidance = Guidance(tracks or {}, motifs, contacts, chosen)
    enhancer = as_enhancer(model, paper_tiles)
    enhancer.check_resolution(bins.resolution)
    if uncertainty:
        enhancer.check_errors()
    distance = enhanced_distance(max_distance, bins.resolution)
    width = band_width(distance, bins.resolution, max(len(bins.spans[c]) for c in chosen))
    with create_map(
        target,
        bins,
        metadata=contacts.metadata,
        balance=balance or weights is not None,
        like=weights,
        columns=contacts.bin_columns(),
        inputs=[contacts.path],
    ) as writer:
        adaptation = None
        if adapt:
            from hicarn_jax.inference.adaptation import adapted

            enhancer, adaptation = adapted(enhancer, contacts, chosen, width, progress=progress)
        run = _GenomePass(
            contacts,
            enhancer,
            set(chosen),
            width,
            map_scatter(contacts),
            depth_factor,
            integer,
            uncertainty,
            # Rounding drops pixels that had reads.
            keeps_reads=is_cooler(target) and not integer,
            guidance=guidance,
        )
        with tqdm(
            total=len(bins) * bins.resolution,
            desc="Enhancing",
            unit="bp",
            unit_scale=True,
            leave=False,
            delay=0.5,
            disable=not progress,
        ) as bar:
            extra = (ERROR_COLUMN,) * uncertainty + (READS_COLUMN,) * run.keeps_reads
            writer.write(run.pixels(bar), np.int32 if integer else np.float32, extra)
        record = Enhancement(
            model=enhancer.checkpoint.name,
            version=__version__,
            resolution=bins.resolution,
            max_distance=distance,
            depth_factor=depth_factor,
            input_depth=run.depth,
            input_contacts=run.reads,
            chroms=tuple(run.enhanced),
            adaptation=adaptation,
            scatter=run.scatter,
            **(guidance.provenance if guidance else {}),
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
    scatter: float
    depth_factor: float
    integer: bool
    uncertainty: bool
    keeps_reads: bool
    guidance: "Guidance | None"
    reads: int = 0
    enhanced: dict[str, tuple[float, int]] = dataclasses.field(default_factory=dict)
    too_short: list[str] = dataclasses.field(default_factory=list)

    @property
    def depth(self) -> float:
        depths, mappable_bins = zip(*self.enhanced.values(), strict=True)
        return float(np.average(depths, weights=mappable_bins))

    def pixels(self, bar: tqdm) -> Iterator[tuple[np.ndarray, ...]]:
        bins = self.contacts.bins
        estimates = map_ahead(self._estimate, bins.spans, 1)
        for (chrom, span), both in zip(bins.spans.items(), estimates, strict=True):
            yield from self._chromosome(chrom, *both)
            bar.update(len(span) * bins.resolution)
            if span.stop // _BINS_BETWEEN_RETURNS > span.start // _BINS_BETWEEN_RETURNS:
                return_free_memory()
        if not self.reads:
            raise InputError(f"{self.contacts.path} has no contacts.")
        if not self.enhanced:
            raise InputError(
                f"nothing to enhance in {self.contacts.path}: no chosen chromosome has contacts in "
                f"{MIN_BINS} bins of {bins.resolution} bp. Pass other --chroms, or finer bins."
            )

    def _estimate(self, chrom: str) -> tuple[Estimate | None, np.ndarray | None]:
        """The enhanced diagonals, and their reads."""
        if chrom not in self.chosen:
            return None, None
        band = self.contacts.band(chrom, self.enhancer.context_width(self.width), raw=True)
        if not self.enhancer.can_enhance(band):
            self.too_short += [chrom] if band.mask.any() else []
            return None, None
        calm = tamed(band)
        if not self.enhanced:
            self.enhancer.tell_depth(calm, self.scatter)
        self.enhanced[chrom] = (calm.depth, int(band.mask.sum()))
        estimate = self.enhancer.estimate(
            band, self.width, self.scatter, uncertainty=self.uncertainty
        )
        if self.guidance:
            estimate = self.guidance.corrected(chrom, estimate, band, self.scatter)
        return estimate, np.ascontiguousarray(band.counts[:, : self.width])

    def _chromosome(
        self, chrom: str, estimate: Estimate | None, reads: np.ndarray | None
    ) -> Iterator[tuple[np.ndarray, ...]]:
        bins, factor = self.contacts.bins, float(self.depth_factor)
        span, chunks = bins.spans[chrom], self._counted(self.contacts.pixels(chrom, raw=True))
        if estimate:
            chunks = with_band(chunks, Band(estimate.rates, bins.resolution), span)
        offsets = row_offsets(len(span), chrom_rng(0, f"{chrom} rounding"))
        errors = estimate.errors if estimate else None
        for chunk in chunks:
            extra = [_from_band(reads, chunk, span, chunk.value)] if self.keeps_reads else []
            if factor != 1:
                chunk = chunk._replace(value=chunk.value * factor)
            if self.integer:
                chunk = rounded(chunk, offsets[chunk.row - span.start])
            if self.uncertainty:
                # A pixel that was carried over has a count's error.
                counting = np.sqrt(chunk.value * (self.scatter / factor), dtype=np.float32)
                extra.insert(0, _from_band(errors, chunk, span, counting) * np.float32(factor))
            yield (*chunk, *extra)

    def _counted(self, chunks: Iterable[Pixels]) -> Iterator[Pixels]:
        for chunk in chunks:
            self.reads += int(chunk.value.sum(dtype=np.float64))
            yield chunk


def _from_band(
    band: np.ndarray | None, pixels: Pixels, span: range, outside: np.ndarray
) -> np.ndarray:
    """A chromosome's band at `pixels`, and for those that are not in it their `outside` values."""
    if band is None:
        return outside.astype(np.float32)
    separation = pixels.column - pixels.row
    near = (separation < band.shape[1]) & (pixels.column < span.stop)
    inside = band.take((pixels.row - span.start) * band.shape[1] + separation, mode="clip")
    return np.where(near, inside, outside).astype(np.float32, copy=False)
