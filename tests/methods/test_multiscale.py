import dataclasses
import types

import jax
import numpy as np
import pytest

from hicarn_jax import Enhancer, load_checkpoint
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.decay import distance_decay
from hicarn_jax.contacts.expected import pull_down_of
from hicarn_jax.methods.multiscale.grain import grain
from hicarn_jax.methods.multiscale.singletons import with_singletons
from hicarn_jax.methods.multiscale.strips import Strips
from hicarn_jax.methods.multiscale.sweeping import sweep_both_ways
from hicarn_jax.methods.multiscale.thinning import ARTEFACTS, training_pair
from hicarn_jax.models.multiscale import Multiscale
from hicarn_jax.simulation.chromosome import simulate_chromosome


def simulated(length, depth, seed=0):
    rng = np.random.default_rng(seed)
    truth = simulate_chromosome(length, rng, depth=depth)
    rates = truth.rates.counts[:, :208]
    return Band(rng.poisson(rates).astype(np.float32), 10_000), rates, truth.coverage


@pytest.mark.slow
def test_the_halo_makes_strips_agree_exactly():
    network, params = Multiscale(), load_checkpoint("multiscale").params
    strips, halo = Strips.of(simulated(500, 2)[0]), network.halo
    apply = jax.jit(network.apply)

    def run(start, rows):
        inputs = {name: array[None] for name, array in strips.cut(start, rows).items()}
        return np.asarray(apply({"params": params}, **inputs))[:, 0].transpose(1, 0, 2)

    whole, part = run(0, 496)[200:216], run(200 - halo, 16 + 2 * halo)
    np.testing.assert_allclose(part[halo:-halo], whole, rtol=1e-4)
    assert not np.allclose(part[:16], run(0, 496)[200 - halo :][:16], rtol=1e-4)


@pytest.mark.slow
def test_bfloat16_gives_nearly_the_same_map():
    checkpoint, band = load_checkpoint("multiscale"), simulated(300, 2)[0]
    config = checkpoint.config
    config.model.dtype = "bfloat16"
    description = dataclasses.replace(checkpoint.description, config=config.to_dict())
    coarse = Enhancer(dataclasses.replace(checkpoint, description=description))(band, 200).counts
    exact = Enhancer(checkpoint)(band, 200).counts
    assert 0 < np.linalg.norm(coarse - exact) / np.linalg.norm(exact) < 0.01


@pytest.mark.parametrize("seed", range(12))
def test_a_split_conserves_reads_and_its_exposure_predicts_the_target(seed):
    band, rates, coverage = simulated(300, 200)
    shallow, target, exposure = training_pair(
        band, coverage, np.random.default_rng(seed), augment=True
    )
    np.testing.assert_array_equal(shallow.counts + target, band.counts)
    scored = exposure > 0
    assert not shallow.counts[~scored].any()
    expected = (rates / (1 + exposure))[scored].sum()
    assert abs(shallow.counts.sum() - expected) < 5 * np.sqrt(expected)


@pytest.mark.parametrize("artefact", ARTEFACTS)
def test_an_artefact_shows_in_the_input_and_the_exposure_allows_for_it(artefact):
    (band, rates, coverage), rng, signs = simulated(600, 400), np.random.default_rng(0), set()
    for _ in range(5):
        shallow, target, exposure = training_pair(
            band, coverage, rng, augment=False, least_share=0.01, artefact=artefact
        )
        assert (shallow.counts * exposure).sum() == pytest.approx(target.sum(), rel=0.02)
        expected = rates * shallow.counts.sum() / rates.sum()
        excess = (shallow.counts - expected) / np.sqrt(expected + 1)
        shown = {
            "hot pixels": excess.max() > 8 and np.mean(excess > 4) < 1e-3,
            "duplicates": (shallow.counts % 1).any(),
            "pull-down": pull_down_of(shallow) is not None,
        }
        signs |= set(filter(shown.get, shown))
    assert signs == {artefact}


@pytest.mark.slow
def test_far_diagonals_meet_near_ones_without_a_seam(enhancer):
    band, rates, _ = simulated(700, 8)
    errors = (
        np.abs(enhancer(band, 200).counts - rates[:, :200]).sum(axis=0) / rates.sum(axis=0)[:200]
    )
    edge = enhancer.checkpoint.config.model.fine_diagonals
    assert errors[edge - 4 : edge + 4].max() < 1.15 * np.median(errors[edge - 12 : edge + 12])


def test_mirrored_strips_are_those_of_the_mirrored_map():
    band = simulated(300, 8)[0]
    ours, theirs = Strips.of(band).mirrored(24), Strips.of(band.mirrored())
    np.testing.assert_array_equal(ours.counts, theirs.counts[:, :32])
    np.testing.assert_allclose(ours.profile, theirs.profile, atol=1e-3)


@pytest.mark.parametrize("length", [300, 1501])
def test_both_ways_put_every_pixel_back_in_its_place(length):
    band = simulated(length, 8)[0]
    echo = types.SimpleNamespace(map=lambda strips: (one["counts"][None, :, 8:] for one in strips))
    layers = sweep_both_ways(echo, Strips.of(band), 80, 200)
    np.testing.assert_array_equal(layers[0], band.counts[:, :200])


def test_filtered_single_reads_are_restored_at_their_true_rate():
    band, rng = simulated(800, 6)[0], np.random.default_rng(0)
    assert with_singletons(band, rng) is band
    restored = with_singletons(Band(band.counts * (band.counts > 1), 10_000), rng).counts
    for diagonals in (np.s_[:, 10:60], np.s_[:, 60:]):
        ones = [np.count_nonzero(counts[diagonals] == 1) for counts in (restored, band.counts)]
        assert ones[0] == pytest.approx(ones[1], rel=0.08)
    np.testing.assert_array_equal(restored * (restored > 1), band.counts * (band.counts > 1))


@pytest.mark.parametrize("roughness", [0, 0.08, 0.15])
def test_grain_measures_roughness_and_not_coverage(roughness):
    rng = np.random.default_rng(0)
    factors = outer(rng.lognormal(0, 0.25, 3000), 80) * 400 / (1 + np.arange(80))
    band = Band(rng.poisson(factors * rng.lognormal(0, roughness, factors.shape)), 10_000)
    measured, trust = grain(band, distance_decay(band))
    assert trust > 0.98
    assert np.sinh(measured) * 0.003 == pytest.approx(roughness**2, rel=0.15, abs=7e-4)
