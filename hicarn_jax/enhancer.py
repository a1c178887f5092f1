"""The one enhancer: a band of reads in, a band of expected counts out."""

import math

import numpy as np

from hicarn_jax.checkpoint import Checkpoint, load_checkpoint
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import single_threaded_blas
from hicarn_jax.config import DEFAULT_MAX_DISTANCE, DEFAULT_MODEL
from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.contact_map import check_values
from hicarn_jax.contacts.limits import check_band, check_dense
from hicarn_jax.methods import build_method
from hicarn_jax.methods.base import MIN_BINS

# Where the shipped default model was measured to help: see docs/formats.md.
_MEASURED_RESOLUTIONS = (1000, 100_000)
_DEFAULT_MOST_DIAGONALS = 400  # at finer bins, 2 Mb would be mostly pixels of 0.001 reads
# From a thousand reads on, a pixel's own count is as near its rate as any model's estimate.
_FADE_TO_READS = (500, 1000)
_WELL_READ = 10  # a diagonal's mean count


class Enhancer:
    """A restored model. Keep one to enhance many maps: it compiles only once."""

    def __init__(
        self, model: PathLike | Checkpoint = DEFAULT_MODEL, *, paper_tiles: bool = False
    ) -> None:
        self.checkpoint = model if isinstance(model, Checkpoint) else load_checkpoint(model)
        method = build_method(self.checkpoint.config)
        self.context_width = method.context_width
        self._enhance = method.enhancer(
            self.checkpoint.params, self.checkpoint.description.depth_range, paper_tiles=paper_tiles
        )

    def check_resolution(self, resolution: int) -> None:
        """Refuses bin sizes at which this model is not known to help."""
        name, data = self.checkpoint.name, self.checkpoint.config.data
        trained = data.resolution, data.resolution * max((1, *data.get("coarsen", ())))
        finest, coarsest = _MEASURED_RESOLUTIONS if name == DEFAULT_MODEL else trained
        if finest <= resolution <= coarsest:
            return
        covered = f"{finest} bp" if finest == coarsest else f"{finest} to {coarsest} bp"
        summed = -(-finest // resolution) * resolution
        remedy = (
            f"Pass --resolution={summed}"
            if resolution < finest and summed <= coarsest
            else f"Bin the reads at {coarsest} bp"
        )
        other = ", or use the default model" if name != DEFAULT_MODEL else ""
        raise InputError(
            f"the model {name} is for bins of {covered}, and this map's are {resolution} bp. "
            f"{remedy}{other}, or train a model at this size with `hicarn train`."
        )

    def can_enhance(self, band: Band) -> bool:
        return int(band.mask.sum()) >= MIN_BINS

    def __call__(self, band: Band, width: int) -> Band:
        """The first `width` diagonals, enhanced. `band` should have `context_width(width)`.

        A band with too few mappable bins comes back as it is.
        """
        if band.width < self.context_width(width):
            raise ValueError(f"{width} diagonals need {self.context_width(width)} of input")
        rates = np.zeros((len(band), width), np.float32)
        if not self.can_enhance(band):
            rates[:] = band.counts[:, :width]
            return Band(rates, band.resolution)
        # Without the empty ends, so that a region gives one result however it is stored.
        first, last = np.flatnonzero(band.mask)[[0, -1]]
        core = Band(band.counts[first : last + 1, : self.context_width(width)], band.resolution)
        with single_threaded_blas():
            rates[first : last + 1] = self._enhance(core, width)
        if not np.isfinite(rates.max()):
            raise InputError(f"the model {self.checkpoint.name} gives values that are not finite.")
        # The paper's models stay as published.
        if self.checkpoint.config.method == DEFAULT_MODEL:
            _lean_on_reads(rates[first : last + 1], core.counts, int(band.mask.sum()))
        return Band(rates, band.resolution)


def _lean_on_reads(rates: np.ndarray, reads: np.ndarray, mappable: int) -> None:
    """In place: where reads are many, the model's own errors could outweigh their noise."""
    totals = rates.sum(axis=0)
    for apart in np.flatnonzero(totals >= _WELL_READ * mappable):
        # James and Stein's rule: whatever misfit counting noise cannot explain goes back in.
        misfit = reads[:, apart] - rates[:, apart]
        scatter = np.square(misfit, dtype=np.float64).sum()
        if scatter > totals[apart]:
            rates[:, apart] += misfit * (1 - totals[apart] / scatter)
    large = np.nonzero(rates > _FADE_TO_READS[0])
    share = np.interp(rates[large], _FADE_TO_READS, (0, 1))
    rates[large] = (1 - share) * rates[large] + share * reads[large]


def as_enhancer(model: PathLike | Checkpoint | Enhancer, paper_tiles: bool = False) -> Enhancer:
    if isinstance(model, Enhancer) and not paper_tiles:
        return model
    return Enhancer(
        model.checkpoint if isinstance(model, Enhancer) else model, paper_tiles=paper_tiles
    )


def default_distance(resolution: int) -> int:
    """2 Mb, or less where bins are finer than 5 kb."""
    return min(DEFAULT_MAX_DISTANCE, _DEFAULT_MOST_DIAGONALS * resolution)


def band_width(max_distance: int, resolution: int, longest: int) -> int:
    """The number of diagonals below `max_distance`, in chromosomes of up to `longest` bins."""
    if max_distance <= resolution:
        raise InputError(
            f"max_distance is in base pairs, and must exceed the resolution ({resolution}); "
            f"it is {max_distance}."
        )
    width = min(math.ceil(max_distance / resolution), longest)
    check_band(longest, width, "Pass a smaller --max_distance or a coarser --resolution.")
    return width


def check_depth_factor(depth_factor: float) -> None:
    if not 1e-6 <= depth_factor <= 1e9:
        raise InputError(f"depth_factor is a positive number up to 1e9, not {depth_factor:g}.")


def enhance_array(
    matrix: np.ndarray,
    *,
    resolution: int = 10_000,
    model: PathLike | Checkpoint | Enhancer = DEFAULT_MODEL,
    max_distance: int | None = None,
    depth_factor: float = 1.0,
    paper_tiles: bool = False,
) -> np.ndarray:
    """Enhances one chromosome or region, given as a symmetric matrix of raw counts.

    One triangle will do. The result is a new symmetric float32 matrix.
    """
    check_depth_factor(depth_factor)
    if resolution <= 0:
        raise InputError(f"the resolution is a positive number of base pairs, not {resolution}.")
    result = _symmetric(np.asarray(matrix))
    enhancer = as_enhancer(model, paper_tiles)
    enhancer.check_resolution(resolution)
    distance = default_distance(resolution) if max_distance is None else max_distance
    width = band_width(distance, resolution, len(result))
    band = Band.from_square(result, resolution, enhancer.context_width(width))
    row, column, _ = to_pixels(band.counts[:, :width])
    result[row, column] = result[column, row] = 0
    row, column, value = to_pixels(enhancer(band, width).counts)
    result[row, column] = result[column, row] = value
    result *= depth_factor
    return result


def _symmetric(matrix: np.ndarray) -> np.ndarray:
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or matrix.dtype.kind not in "iuf":
        raise InputError(
            f"a map is a square array of numbers, not {matrix.shape} of {matrix.dtype}."
        )
    check_dense(len(matrix), "the array")
    check_values(matrix, "the array", raw=True)
    if not matrix.any():
        raise InputError("the array has no contacts.")
    if np.array_equal(matrix, matrix.T):
        return matrix.astype(np.float32)
    if np.tril(matrix, -1).any() and np.triu(matrix, 1).any():
        raise InputError("the array is not symmetric. Pass one region against itself.")
    return np.maximum(matrix, matrix.T).astype(np.float32)
