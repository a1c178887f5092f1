"""How many reads stand behind a map's values, which is what says how noisy they are."""

import dataclasses
import enum

import numpy as np

from hicarn_jax.common.arrays import ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.decay import smooth_ratio
from hicarn_jax.contacts.expected import BALANCING_WIDTH, Expected, holds_counts
from hicarn_jax.contacts.provenance import Enhancement

_SAMPLE_ROWS = 2000
_SAMPLE_WIDTH = 70
_FAR_LAG = 4
_STIFFNESS = 300.0
_SMOOTH_CONTRAST = 1.25  # real counts gave up to 1.1, and their enhanced maps 1.5 or more


class Kind(enum.Enum):
    READS = "raw counts"
    RESCALED = "balanced or rescaled counts"
    ENHANCED = "enhanced"
    SMOOTH = "denoised, by a program that left no record of its input"


@dataclasses.dataclass(frozen=True)
class Evidence:
    """A band's values times `scale` are reads, or expected reads. It is None if unknown.

    The first `denoised` diagonals hold estimates, and the others counts.
    """

    kind: Kind
    scale: float | None
    denoised: int = 0

    @classmethod
    def of(cls, band: Band, chrom: str, record: Enhancement | None) -> "Evidence":
        if record and chrom in record.chroms:
            reach = -(-record.max_distance // band.resolution)
            return cls(Kind.ENHANCED, 1 / record.depth_factor, reach)
        if record:
            return cls(Kind.READS, 1 / record.depth_factor)
        if holds_counts(band):
            return cls(Kind.READS, 1.0)
        value = _value_of_a_read(band)
        return cls(Kind.RESCALED, 1 / value) if value else cls(Kind.SMOOTH, None, band.width)


def dispersion(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """By diagonal: how many times noisier than Poisson the counts are, and at least 1.

    Duplicates, and pipelines that drop single reads, raise it.
    """
    scatter, reads = pixel_scatter(observed, expected)
    return np.maximum(smooth_ratio(scatter, reads, stiffness=_STIFFNESS), 1)


def pixel_scatter(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """By diagonal, on a sample of rows: the variance between neighbours, and their reads."""
    step = max(len(observed) // _SAMPLE_ROWS, 1)
    first, second = slice(0, -1, step), slice(1, None, step)
    both = expected[first] * expected[second]
    # Two neighbours share their reads binomially, whatever the structure around them.
    misfit = observed[first] * expected[second] - observed[second] * expected[first]
    scatter = ratio(misfit**2, both).sum(axis=0, dtype=np.float64)
    reads = ((observed[first] + observed[second]) * (both > 0)).sum(axis=0, dtype=np.float64)
    return np.stack([scatter, reads])


def _value_of_a_read(band: Band) -> float | None:
    """From the scatter of the values; None if it is not that of counts.

    Counts scatter alike between neighbours and between pixels further apart, and alike near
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
    value = _scatter(values[far], expected[far], 1)
    if not value:
        return 1.0  # too small to tell
    doubt = 1 + 6 / np.sqrt(np.count_nonzero(values[far]))
    smooth_far = _scatter(values[far], expected[far], _FAR_LAG) > _SMOOTH_CONTRAST * doubt * value
    smooth_near = _scatter(values[near], expected[near], 1) * 2 * doubt < value
    return None if smooth_far or smooth_near else value


def _scatter(values: np.ndarray, expected: np.ndarray, lag: int) -> float:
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
