"""The plain smoother that a model has to beat: a Gaussian blur of observed over expected."""

import numpy as np

from hicarn_jax.analysis.background import Background, ratio
from hicarn_jax.analysis.deviance import FIRST_DIAGONAL, poisson_deviance, scored_pixels
from hicarn_jax.analysis.windows import blur_radius, blurred, moving_sums, row_blocks
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.decay import calibrated
from hicarn_jax.contacts.thin import thin

_SIGMAS = (0.4, 0.6, 0.8, 1.1, 1.5, 2.0, 3.0, 4.5)  # bins
_TRIAL_BINS = 1500
_TRIAL_SHARE = 0.85
_PRIOR_READS = 0.02


def smooth(band: Band, sigma: float | None = None) -> Band:
    """Expected counts from a band of reads. By default `sigma` is the best for this band."""
    rates = _blurred_rates(band, Background.of(band).expected(), sigma or best_sigma(band))
    return Band(calibrated(rates, band.counts), band.resolution)


def best_sigma(band: Band) -> float:
    """The width that best predicts held-out reads, on the band's fullest stretch."""
    start = int(moving_sums(band.mask, 0, _TRIAL_BINS - 1).argmax())
    trial = band.crop(start, start + _TRIAL_BINS)
    seen = Band(thin(trial.counts, _TRIAL_SHARE, np.random.default_rng(0)), band.resolution)
    expected, scored = Background.of(seen).expected(), scored_pixels(seen.mask, band.width)
    unseen = (trial.counts - seen.counts)[scored]

    def loss(sigma: float) -> float:
        rate = _blurred_rates(seen, expected, sigma)[scored] * (1 / _TRIAL_SHARE - 1)
        return float(poisson_deviance(unseen, rate, 1e-6).sum())

    return min(_SIGMAS, key=loss)


def _blurred_rates(band: Band, expected: np.ndarray, sigma: float) -> np.ndarray:
    rates = np.empty_like(band.counts)
    far = np.arange(band.width) >= FIRST_DIAGONAL
    for rows, own in row_blocks(len(band), band.width, 3 * blur_radius(sigma)):
        # Pixels count by the root of their reads: the near diagonals are surer, but differ.
        weights = np.sqrt(expected[rows]) * np.where(far, 1, 0.1).astype(np.float32)
        prior = ratio(np.float32(_PRIOR_READS / sigma**2) * (weights > 0), weights)
        top = blurred(ratio(band.counts[rows], expected[rows]) * weights, sigma) + prior
        rates[rows][own] = (ratio(top, blurred(weights, sigma) + prior) * expected[rows])[own]
    return rates
