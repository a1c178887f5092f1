"""Standard errors: what they cover, and where they are written."""

import cooler
import numpy as np
import pytest

import hicarn_jax
from tests.maps import load_cool, reads, true_rates


def errors_in(path):
    return cooler.Cooler(str(path)).matrix(field="standard_error", balance=False)[:]


@pytest.mark.parametrize("depth", [0.5, 8])
def test_90_percent_intervals_cover_the_true_rates(enhancer, depth):
    covered = []
    for seed in (4, 5, 6):  # neighbours err together, so one map's share varies by 4%
        truth = true_rates(700, depth=depth, seed=seed)
        rates, errors = hicarn_jax.enhance_array(reads(truth), model=enhancer, uncertainty=True)
        scored = np.triu(np.tril(rates > 0, 199), 2)
        covered.append((abs(rates - truth) <= 1.645 * errors)[scored].mean())
    assert 0.86 < np.mean(covered) < 0.94


def test_the_file_holds_the_models_errors_near_and_a_counts_elsewhere(enhancer, enhance, genome):
    options = {"chroms": "2L", "max_distance": 500_000, "depth_factor": 4}
    plain = enhance(genome.path, **options)
    target = genome.path.with_name("errors.mcool")
    hicarn_jax.enhance(
        genome.path, target, model=enhancer, uncertainty=True, progress=False, **options
    )
    finest = f"{target}::resolutions/10000"
    np.testing.assert_array_equal(load_cool(finest), plain)
    expected = 4 * np.sqrt(genome.matrix)
    _, expected[:1200, :1200] = hicarn_jax.enhance_array(
        genome.matrix[:1200, :1200],
        model=enhancer,
        max_distance=500_000,
        depth_factor=4,
        uncertainty=True,
    )
    np.testing.assert_allclose(errors_in(finest), expected, rtol=1e-5)
    assert expected[0, 600] == pytest.approx(4 * np.sqrt(genome.matrix[0, 600]))
    assert np.median(np.diagonal(expected / np.maximum(plain, 1e-9), 10)[:1000]) < 0.25


def test_whole_counts_keep_their_errors(enhance, small, tmp_path):
    enhance(small.path, uncertainty=True)
    errors = errors_in(tmp_path / "out.cool")
    counts = enhance(small.path, uncertainty=True, integer=True)
    np.testing.assert_array_equal(errors_in(tmp_path / "out.cool"), errors * (counts > 0))


def test_a_pixel_that_passes_through_has_a_counts_error(enhancer):
    counts = reads(true_rates(120, depth=5000))
    rates, errors = hicarn_jax.enhance_array(counts, model=enhancer, uncertainty=True)
    large = counts > 2000
    np.testing.assert_allclose(errors[large], np.sqrt(rates[large]), rtol=0.1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["out.hic"], "no place for"), (["out.cool", "--model=hicarn1"], "no standard errors")],
)
def test_what_cannot_have_errors_is_refused(hicarn, small, tmp_path, words, cause):
    status, _, error = hicarn("enhance", small.path, *words, "--uncertainty")
    assert (status, cause in error, list(tmp_path.iterdir())) == (1, True, [])
