"""The one enhancer: a band of reads in, a band of expected counts out."""

import math

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import single_threaded_blas
from hicarn_jax.config import DEFAULT_MAX_DISTANCE, DEFAULT_MODEL
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.limits import check_band
from hicarn_jax.methods import build_method
from hicarn_jax.methods.base import MIN_BINS, Estimate
from hicarn_jax.training.checkpoint import Checkpoint, load_checkpoint

# Where the shipped default model was measured to help: see docs/formats.md.
_MEASURED_RESOLUTIONS = (1000, 100_000)
_DEFAULT_MOST_DIAGONALS = 400  # at finer bins, 2 Mb would be mostly pixels of 0.001 reads


class Enhancer:
    """A restored model. Keep one to enhance many maps: it compiles only once.

    Without `lift_peaks`, the default model gives its plain mean: a little nearer the truth over
    all pixels, but with loops too faint.
    """

    def __init__(
        self,
        model: PathLike | Checkpoint = DEFAULT_MODEL,
        *,
        paper_tiles: bool = False,
        lift_peaks: bool = True,
    ) -> None:
        self.checkpoint = model if isinstance(model, Checkpoint) else load_checkpoint(model)
        self.lift_peaks = lift_peaks
        method = build_method(self.checkpoint.config)
        self.context_width, self._has_errors = method.context_width, method.has_errors
        self._enhance = method.enhancer(
            self.checkpoint.params,
            self.checkpoint.description.depth_range,
            paper_tiles=paper_tiles,
            lift_peaks=lift_peaks,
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

    def check_errors(self) -> None:
        if not self._has_errors:
            raise InputError(
                f"the model {self.checkpoint.name} gives no standard errors. Use the default "
                "model, or leave out --uncertainty."
            )

    def __call__(self, band: Band, width: int) -> Band:
        """The first `width` diagonals, enhanced. `band` should have `context_width(width)`.

        A band with too few mappable bins comes back as it is.
        """
        return Band(self.estimate(band, width).rates, band.resolution)

    def estimate(self, band: Band, width: int, *, uncertainty: bool = False) -> Estimate:
        """As a call does, in arrays; with `uncertainty`, the standard errors too."""
        if band.width < self.context_width(width):
            raise ValueError(f"{width} diagonals need {self.context_width(width)} of input")
        if uncertainty:
            self.check_errors()
        if not self.can_enhance(band):
            reads = band.counts[:, :width].astype(np.float32)
            return Estimate(reads, np.sqrt(reads) if uncertainty else None)
        # Without the empty ends, so that a region gives one result however it is stored.
        first, stop = band.covered
        core = Band(band.counts[first:stop, : self.context_width(width)], band.resolution)
        with single_threaded_blas():
            rates, errors = self._enhance(core, width, uncertainty)
        if not np.isfinite(rates.max()):
            raise InputError(f"the model {self.checkpoint.name} gives values that are not finite.")
        ends = (first, len(band) - stop), (0, 0)
        return Estimate(np.pad(rates, ends), None if errors is None else np.pad(errors, ends))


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
