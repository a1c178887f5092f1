"""The lift that keeps loops from fading."""

import numpy as np
import pytest

from hicarn_jax import Enhancer
from hicarn_jax.contacts.band import Band
from hicarn_jax.methods.multiscale.peaks import with_peaks_lifted
from hicarn_jax.simulation.chromosome import simulate_chromosome


def gains(square, error):
    band = Band.from_square(square, 10_000, 60).counts[None]
    lifted = np.asarray(with_peaks_lifted(band, np.full_like(band, error), band, np.ones(1)))[0, 0]
    return np.divide(lifted, band[0], out=np.ones_like(lifted), where=band[0] > 0)


def test_an_uncertain_peak_is_lifted_but_no_stripe_edge_or_certain_peak():
    square = np.ones((100, 100), np.float32)
    square[10, :] = square[30:, :] = 2
    np.testing.assert_array_equal(gains(square, 0.3), 1)
    square[45, 70] *= 1.5
    assert np.argwhere(gains(square, 0.3) > 1).tolist() == [[45, 25]]
    np.testing.assert_array_equal(gains(square, 0.02), 1)


@pytest.mark.slow
def test_simulated_loops_come_nearer_their_true_height(enhancer):
    rng = np.random.default_rng(3)
    truth = simulate_chromosome(3000, rng, depth=1)
    reads = Band(rng.poisson(truth.rates.counts).astype(np.float32), 10_000)
    at = truth.loops[:, 0], np.diff(truth.loops)[:, 0]
    plain, lifted = (
        np.log(one(reads, 200).counts[at] / truth.rates.counts[at]).mean()
        for one in (Enhancer(lift_peaks=False), enhancer)
    )
    assert abs(lifted) < 0.7 * -plain


@pytest.mark.slow
def test_bins_too_large_for_loops_get_no_lift(enhancer):
    rng, plain = np.random.default_rng(3), Enhancer(lift_peaks=False)
    reads = rng.poisson(simulate_chromosome(300, rng, depth=1).rates.counts).astype(np.float32)
    for resolution, same in ((25_000, False), (50_000, True)):
        band = Band(reads, resolution)
        assert np.array_equal(enhancer(band, 40).counts, plain(band, 40).counts) == same
