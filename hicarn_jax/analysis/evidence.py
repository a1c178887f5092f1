"""How many reads stand behind a map's values, which is what says how noisy they are."""

import dataclasses
import enum

import numpy as np

from hicarn_jax.analysis.background import Background, holds_counts, ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.decay import smooth_ratio
from hicarn_jax.contacts.provenance import Enhancement

_SAMPLE_ROWS = 2000
_FAR_LAG = 4
_STIFFNESS = 300.0
_SMOOTH_CONTRAST = 2.0  # scatter at the far lag over that of neighbours; 1 for counting noise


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
        first = int(band.mask.argmax())
        sample = band.crop(first, first + _SAMPLE_ROWS)
        expected = Background.of(sample).expected()
        near, far = (_value_of_a_read(sample.counts, expected, lag) for lag in (1, _FAR_LAG))
        if not near:
            return cls(Kind.RESCALED, 1.0)
        if near < far / _SMOOTH_CONTRAST:
            return cls(Kind.SMOOTH, None, band.width)
        return cls(Kind.RESCALED, 1 / near)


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


def _value_of_a_read(values: np.ndarray, expected: np.ndarray, lag: int) -> float:
    """Variance over mean, from a chequered sum of four pixels, in which smooth shapes cancel."""

    def corners(band: np.ndarray) -> list[np.ndarray]:
        top, bottom, first = band[:-lag], band[lag:], 3 * _FAR_LAG
        return [top[:, first:-lag], bottom[:, first:-lag], top[:, first + lag :],
                bottom[:, first - lag : -2 * lag]]  # fmt: skip

    a, b, c, d = corners(ratio(values, expected))
    usable = np.minimum.reduce(corners(expected)) > 0
    # Each relative value has a variance of itself over its expected value, in reads.
    variance = sum(corners(ratio(values, expected.astype(np.float64) ** 2)))
    weight = np.minimum.reduce(corners(expected)) * usable
    total = float((variance * weight).sum())
    return float(((a + b - c - d) ** 2 * weight).sum()) / total if total else 0.0
