"""The plain smoother that a model has to beat: a Gaussian blur of observed over expected.

It is given every chance: near, middle and far diagonals each get the width that suits them.
"""

import numpy as np

from hicarn_jax.common.arrays import moving_sums, ratio
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.decay import calibrated
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.hidden_reads import poisson_deviance, scored_pixels
from hicarn_jax.contacts.thin import thin
from hicarn_jax.contacts.windows import blur_radius, blurred, row_blocks

_SIGMAS = np.array([0.4, 0.6, 0.9, 1.3, 2.0, 3.0, 4.5, 7.0])  # bins
_KNOTS = (4, 20, 100)  # the diagonals at which each width holds alone
_TRIAL_BINS = 1000
_TRIAL_SHARE = 0.85
_PRIOR_READS = 0.02


def smooth(band: Band, sigmas: list[float] | None = None) -> Band:
    """Expected counts from a band of reads. By default `sigmas` are the best for this band."""
    expected, rates = Expected.of(band).pixels(), np.zeros_like(band.counts)
    for sigma, share in zip(sigmas or best_sigmas(band), _shares(band.width), strict=True):
        if share.any():
            used = slice(np.flatnonzero(share)[-1] + 2 * blur_radius(sigma) + 1)
            blur = _blurred_rates(band.counts[:, used], expected[:, used], sigma)
            rates[:, used] += blur * share[used]
    return Band(calibrated(rates, band.counts), band.resolution)


def best_sigmas(band: Band) -> list[float]:
    """The widths that best predict held-out reads, on the band's fullest stretch."""
    start = int(moving_sums(band.mask, 0, _TRIAL_BINS - 1).argmax())
    trial = band.crop(start, start + _TRIAL_BINS)
    seen = Band(thin(trial.counts, _TRIAL_SHARE, np.random.default_rng(0)), band.resolution)
    expected, scored = Expected.of(seen).pixels(), scored_pixels(seen.mask, band.width)

    def loss_by_diagonal(sigma: float) -> np.ndarray:
        rate = _blurred_rates(seen.counts, expected, sigma) * (1 / _TRIAL_SHARE - 1)
        return (poisson_deviance(trial.counts - seen.counts, rate, 1e-6) * scored).sum(axis=0)

    losses = np.stack([loss_by_diagonal(sigma) for sigma in _SIGMAS.tolist()])
    return _SIGMAS[(losses @ _shares(band.width).T).argmin(axis=0)].tolist()


def _shares(width: int) -> np.ndarray:
    """How much each of the widths counts on each diagonal: they fade into each other."""
    places = np.log(np.maximum(np.arange(width), 1))
    hats = [np.interp(places, np.log(_KNOTS), own) for own in np.eye(len(_KNOTS))]
    return np.array(hats, np.float32)


def _blurred_rates(counts: np.ndarray, expected: np.ndarray, sigma: float) -> np.ndarray:
    rates = np.empty_like(counts)
    for rows, own in row_blocks(len(counts), counts.shape[1], 3 * blur_radius(sigma)):
        # Pixels count by the root of their reads: the near diagonals are surer, but differ.
        weights = np.sqrt(expected[rows])
        prior = ratio(np.float32(_PRIOR_READS / sigma**2), weights)
        top = blurred(ratio(counts[rows], weights), sigma) + prior
        rates[rows][own] = (ratio(top, blurred(weights, sigma) + prior) * expected[rows])[own]
    return rates
