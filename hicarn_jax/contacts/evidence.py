"""How many reads stand behind a map's values, which is what says how noisy they are."""

import dataclasses
import enum

import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import BALANCING_WIDTH, Expected, holds_counts
from hicarn_jax.contacts.provenance import Enhancement
from hicarn_jax.contacts.scatter import measure_scatter

_SAMPLE_ROWS = 2000
_SAMPLE_WIDTH = 70
_FAR_LAG = 4
_SMOOTH_CONTRAST = 1.25  # real counts gave up to 1.1, and their enhanced maps 1.5 or more


class Kind(enum.Enum):
    READS = "raw counts"
    RESCALED = "balanced or rescaled counts"
    ENHANCED = "enhanced"
    SMOOTH = "denoised, by a program that left no record of its input"


@dataclasses.dataclass(frozen=True)
class Evidence:
    """A band's values times `scale` are independent reads, or their expectation.

    It is None if unknown. The first `denoised` diagonals hold estimates, and the others counts.
    """

    kind: Kind
    scale: float | None
    denoised: int = 0

    @classmethod
    def of(
        cls, band: Band, chrom: str, record: Enhancement | None, scatter: float | None = None
    ) -> "Evidence":
        """`scatter` is from `map_scatter`. By default it is measured on this band."""
        if record:
            scale = 1 / (record.scatter * record.depth_factor)
            if chrom not in record.chroms:
                return cls(Kind.READS, scale)
            return cls(Kind.ENHANCED, scale, -(-record.max_distance // band.resolution))
        if not (whole := holds_counts(band)) and _is_denoised(band):
            return cls(Kind.SMOOTH, None, band.width)
        return cls(Kind.READS if whole else Kind.RESCALED, 1 / (scatter or measure_scatter([band])))


def _is_denoised(band: Band) -> bool:
    """Counts vary alike between neighbours and between pixels further apart, and alike near
    the diagonal and far from it. Whatever denoises a map breaks one or the other.
    """
    first = int(band.mask.argmax())
    sample = Band(band.counts[:, :BALANCING_WIDTH], band.resolution).crop(
        first, first + _SAMPLE_ROWS
    )
    values, expected = sample.counts, Expected.of(sample).pixels()
    end = np.flatnonzero(values.any(axis=0))[-1] + 1
    near, far = (
        np.s_[:, max(stop - _SAMPLE_WIDTH, 0) : stop] for stop in (min(_SAMPLE_WIDTH, end), end)
    )
    value = _variation(values[far], expected[far], 1)
    if not value:
        return False  # too small to tell
    doubt = 1 + 6 / np.sqrt(np.count_nonzero(values[far]))
    smooth_far = _variation(values[far], expected[far], _FAR_LAG) > _SMOOTH_CONTRAST * doubt * value
    smooth_near = _variation(values[near], expected[near], 1) * 2 * doubt < value
    return smooth_far or smooth_near


def _variation(values: np.ndarray, expected: np.ndarray, lag: int) -> float:
    """Variance over mean, from a chequered sum of four pixels, in which smooth shapes cancel."""

    def corners(band: np.ndarray) -> list[np.ndarray]:
        top, bottom, first = band[:-lag], band[lag:], 3 * _FAR_LAG
        return [top[:, first:-lag], bottom[:, first:-lag], top[:, first + lag :],
                bottom[:, first - lag : -2 * lag]]  # fmt: skip

    a, b, c, d = corners(ratio(values, expected))
    # Each relative value has a variance of itself over its expected value, in reads.
    variance = sum(corners(ratio(values, expected.astype(np.float64) ** 2)))
    weight = np.minimum.reduce(corners(expected))
    total = float((variance * weight).sum())
    return float(((a + b - c - d) ** 2 * weight).sum()) / total if total else 0.0
