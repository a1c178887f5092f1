"""The one enhancer: a band of reads in, a band of expected counts out."""

import logging
import math

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import limited_threads
from hicarn_jax.config import DEFAULT_MAX_DISTANCE, DEFAULT_MODEL
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.hot_pixels import hot_pixels, tamed
from hicarn_jax.contacts.limits import check_band
from hicarn_jax.contacts.scatter import measure_scatter
from hicarn_jax.methods import build_method
from hicarn_jax.methods.base import MIN_BINS, Estimate
from hicarn_jax.training.checkpoint import Checkpoint, load_checkpoint

_DEFAULT_MOST_DIAGONALS = 400  # at finer bins, 2 Mb would be mostly pixels of 0.001 reads
_DEPTH_DIAGONAL = 10  # of a checkpoint's range of depths, which holds for any bin size

_log = logging.getLogger(__name__)


class Enhancer:
    """A restored model. Keep one to enhance many maps: it compiles only once.

    Args:
        model: A shipped model's name, a folder that training or importing wrote, or a checkpoint.
        paper_tiles: For hicarn1 and hicarn2, use the paper's tiles, which leave seams.
    """

    def __init__(
        self, model: PathLike | Checkpoint = DEFAULT_MODEL, *, paper_tiles: bool = False
    ) -> None:
        self.checkpoint = model if isinstance(model, Checkpoint) else load_checkpoint(model)
        self._method = build_method(self.checkpoint.config)
        self.context_width = self._method.context_width
        self._enhance = self._method.enhancer(
            self.checkpoint.params, self.checkpoint.description.depth_range, paper_tiles=paper_tiles
        )

    def check_resolution(self, resolution: int) -> None:
        """Refuses bin sizes that this model did not learn."""
        finest, coarsest = self._method.resolution_range
        if finest <= resolution <= coarsest:
            return
        covered = f"{finest} bp" if finest == coarsest else f"{finest} to {coarsest} bp"
        summed = -(-finest // resolution) * resolution
        remedy = (
            f"Pass --resolution={summed}"
            if resolution < finest and summed <= coarsest
            else f"Bin the reads at {coarsest} bp"
        )
        name = self.checkpoint.name
        other = ", or use the default model" if name != DEFAULT_MODEL else ""
        raise InputError(
            f"the model {name} is for bins of {covered}, and this map's are {resolution} bp. "
            f"{remedy}{other}, or train a model at this size with `hicarn train`."
        )

    def tell_depth(self, band: Band, scatter: float) -> None:
        """Says if a map, going by one chromosome, is outside the depths that the model saw."""
        pairs = np.count_nonzero(band.mask[:-_DEPTH_DIAGONAL] & band.mask[_DEPTH_DIAGONAL:])
        depth = band.counts[:, _DEPTH_DIAGONAL].sum() / scatter / max(pairs, 1)
        shallowest, deepest = self.checkpoint.description.depth_range
        if not shallowest <= depth <= deepest:
            _log.warning(
                f"This map has {depth:.3g} reads a pixel between bins {_DEPTH_DIAGONAL} apart, and "
                f"{self.checkpoint.name} was trained at {shallowest:.3g} to {deepest:.3g}. "
                "`hicarn check` tells whether it helps."
            )

    def can_enhance(self, band: Band) -> bool:
        return int(band.mask.sum()) >= MIN_BINS

    def check_errors(self) -> None:
        if not self._method.has_errors:
            raise InputError(
                f"the model {self.checkpoint.name} gives no standard errors. Use the default "
                "model, or leave out --uncertainty."
            )

    def __call__(self, band: Band, width: int, scatter: float | None = None) -> Band:
        """The first `width` diagonals, enhanced. `band` should have `context_width(width)`.

        `scatter` is that of the band's map; by default it is measured on the band. A band with
        too few mappable bins comes back as it is.
        """
        return Band(self.estimate(band, width, scatter).rates, band.resolution)

    def estimate(
        self, band: Band, width: int, scatter: float | None = None, *, uncertainty: bool = False
    ) -> Estimate:
        """As a call does, in arrays; with `uncertainty`, the standard errors too."""
        if band.width < self.context_width(width):
            raise ValueError(f"{width} diagonals need {self.context_width(width)} of input")
        if uncertainty:
            self.check_errors()
        calm = tamed(band)
        scatter = scatter or measure_scatter([calm])
        if not self.can_enhance(calm):
            reads = band.counts[:, :width].astype(np.float32)
            return Estimate(reads, np.sqrt(reads * scatter) if uncertainty else None)
        rates, errors = self._from_reads(calm, width, scatter, uncertainty)
        if calm is not band:
            # More sequencing would show a hot pixel again, and nothing but its count foretells it.
            row, separation = hot_pixels(band)[0]
            hot = row[separation < width], separation[separation < width]
            rates[hot] = band.counts[hot]
            if errors is not None:
                errors[hot] = np.sqrt(rates[hot] * scatter)
        return Estimate(rates, errors)

    def _from_reads(self, band: Band, width: int, scatter: float, uncertainty: bool) -> Estimate:
        # Without the empty ends, so that a region gives one result however it is stored.
        first, stop = band.covered
        counts = band.counts[first:stop, : self.context_width(width)]
        reads = Band(counts if scatter == 1 else counts / scatter, band.resolution)
        with limited_threads():
            estimate = self._enhance(reads, width, uncertainty)
        if not np.isfinite(estimate.rates.max()):
            raise InputError(f"the model {self.checkpoint.name} gives values that are not finite.")

        def placed(values: np.ndarray) -> np.ndarray:
            whole = np.zeros((len(band), width), np.float32)
            np.multiply(values, scatter, out=whole[first:stop])
            return whole

        errors = None if estimate.errors is None else placed(estimate.errors)
        return Estimate(placed(estimate.rates), errors)


Model = PathLike | Checkpoint | Enhancer


def as_enhancer(model: Model, paper_tiles: bool = False) -> Enhancer:
    if isinstance(model, Enhancer) and not paper_tiles:
        return model
    stored = model.checkpoint if isinstance(model, Enhancer) else model
    return Enhancer(stored, paper_tiles=paper_tiles)


def enhanced_distance(max_distance: Length | None, resolution: int) -> int:
    """In base pairs. By default 2 Mb, or less where bins are finer than 5 kb."""
    if max_distance is None:
        return min(DEFAULT_MAX_DISTANCE, _DEFAULT_MOST_DIAGONALS * resolution)
    distance = to_bp(max_distance, "max_distance")
    if distance <= resolution:
        raise InputError(
            f"--max_distance is in base pairs, and must exceed the resolution ({resolution}); "
            f"it is {distance}."
        )
    return distance


def band_width(distance: int, resolution: int, longest: int) -> int:
    """The number of diagonals below `distance`, in chromosomes of up to `longest` bins."""
    width = min(math.ceil(distance / resolution), longest)
    check_band(longest, width, "Pass a smaller --max_distance or a coarser --resolution.")
    return width


def check_depth_factor(depth_factor: float) -> None:
    if not 1e-6 <= depth_factor <= 1e9:
        raise InputError(f"--depth_factor is a positive number up to 1e9, not {depth_factor:g}.")
