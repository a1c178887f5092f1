"""What is computed on bands, against the same on the square matrix."""

import numpy as np
import pytest
from scipy import ndimage, stats

from hicarn_jax.common.ranks import mean_ranks
from hicarn_jax.contacts import windows
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.decay import distance_decay
from hicarn_jax.contacts.evidence import Evidence, Kind
from hicarn_jax.contacts.expected import Expected, balanced
from hicarn_jax.evaluation import reproducibility
from hicarn_jax.evaluation.smoother import smooth
from hicarn_jax.simulation.chromosome import simulate_chromosome


def random_band(length, width, seed, rate=0.7):
    counts = np.random.default_rng(seed).poisson(rate, (length, width)).astype(np.float32)
    mappable = np.arange(length) % 17 != 5
    return Band(counts * outer(mappable, width), 10_000)


def drawn(depth, length=600, seed=0):
    rng = np.random.default_rng(seed)
    truth = simulate_chromosome(length, rng, depth=depth)
    rates = truth.rates.counts[:, :200]
    return truth, rates, Band(rng.poisson(rates).astype(np.float32), 10_000)


@pytest.mark.parametrize(("length", "width", "radius"), [(60, 20, 3), (9, 20, 12), (40, 7, 0)])
def test_box_sums(length, width, radius):
    band = random_band(length, width, 0)
    square = ndimage.convolve(
        np.triu(band.square()), np.ones([2 * radius + 1] * 2), mode="constant"
    )
    inside = outer(np.ones(length), width)
    found = windows.box_sums(band.counts, radius) * inside
    np.testing.assert_array_equal(found, Band.from_square(square, 1, width).counts)


def test_blur_is_that_of_the_symmetric_matrix():
    band = random_band(70, 30, 1)
    square = ndimage.gaussian_filter(band.square(), 1.5, mode="constant", radius=5)
    found = windows.blurred(band.counts, 1.5) * outer(np.ones(70), 30)
    np.testing.assert_allclose(found, Band.from_square(square, 1, 30).counts, atol=1e-5)


def test_ranks_share_ties():
    values = np.random.default_rng(0).integers(5, size=(4, 50))
    np.testing.assert_array_equal(mean_ranks(values), stats.rankdata(values, axis=1))


@pytest.mark.parametrize("block", [1 << 17, 1])
def test_scc_by_its_definition(block, monkeypatch):
    monkeypatch.setattr(windows, "_BLOCK_PIXELS", block)
    first = random_band(90, 25, 2, 0.05)
    second = Band(first.counts + random_band(90, 25, 3, 0.05).counts, 10_000)
    kernel = np.ones((5, 5))
    cells = ndimage.convolve(np.ones((90, 90)), kernel, mode="constant")
    x, y = (
        ndimage.convolve(np.triu(band.square(), 1), kernel, mode="constant") / cells
        for band in (first, second)
    )
    scores, weights = [], []
    for separation in range(1, 25):
        a, b = np.diagonal(x, separation), np.diagonal(y, separation)
        scores.append(np.corrcoef(a[a + b > 0], b[a + b > 0])[0, 1])
        weights.append(np.count_nonzero(a + b) + 1)
    assert reproducibility.scc(first, second, 2) == pytest.approx(
        np.average(scores, weights=weights)
    )


@pytest.mark.parametrize(("length", "width"), [(103, 12), (30, 50)])
def test_genomedisco_by_its_definition(length, width):
    bands, walks, rows = [random_band(length, width, seed) for seed in (4, 5)], [], []
    for band in bands:
        matrix = band.square() * (1 - np.eye(length))
        roots = np.sqrt(np.maximum(matrix.sum(axis=1), 1e-30))
        matrix = matrix / roots / roots[:, None]
        matrix /= np.maximum(matrix.sum(axis=1, keepdims=True), 1e-30)
        walks.append(np.linalg.matrix_power(matrix, 3))
        rows.append(matrix.any(axis=1).sum())
    wanted = 1 - np.abs(walks[0] - walks[1]).sum() / np.mean(rows)
    assert reproducibility.genomedisco(bands[0], bands[1:]) == pytest.approx([wanted], abs=1e-5)


def test_correlations_by_distance_leave_out_empty_bins():
    first, second = random_band(80, 10, 6), random_band(80, 10, 7)
    scores, pixels = reproducibility.by_distance(first, [second])
    both = first.mask[:-4] & first.mask[4:]
    x, y = (np.diagonal(band.square(), 4)[both] for band in (first, second))
    assert pixels[4] == both.sum()
    assert scores[0, :, 4] == pytest.approx([stats.pearsonr(x, y)[0], stats.spearmanr(x, y)[0]])


def test_balancing_finds_the_true_coverage_at_any_scale():
    truth, rates, _ = drawn(30)
    small, large = (Expected.of(Band(rates * scale, 10_000)) for scale in (1e-4, 7.0))
    np.testing.assert_allclose(small.coverage, large.coverage, rtol=1e-3)
    assert np.corrcoef(np.diff(small.coverage), np.diff(truth.coverage))[0, 1] > 0.95


def test_evidence_recovers_the_reads_behind_rescaled_values():
    _, rates, reads = drawn(20)
    assert Evidence.of(reads, "chr1", None) == Evidence(Kind.READS, 1.0)
    scaled = Evidence.of(Band(balanced(reads).counts * 0.003, 10_000), "chr1", None)
    assert scaled.kind is Kind.RESCALED
    assert scaled.scale * 0.003 == pytest.approx(1, rel=0.25)
    assert Evidence.of(Band(rates, 10_000), "chr1", None).kind is Kind.SMOOTH
    assert Evidence.of(smooth(reads), "chr1", None).kind is Kind.SMOOTH
    partly = Band(np.hstack([rates[:, :100], reads.counts[:, 100:]]), 10_000)
    assert Evidence.of(partly, "chr1", None).kind is Kind.SMOOTH
    assert Evidence.of(balanced(drawn(500)[2]), "chr1", None).kind is Kind.RESCALED


def test_smoother_keeps_the_reads_and_nears_the_rates():
    _, rates, reads = drawn(2)
    smoothed = smooth(reads).counts
    assert smoothed.sum() == pytest.approx(reads.counts.sum(), rel=1e-3)
    assert not smoothed[~reads.mask].any()
    errors = [((one - rates)[:, 2:] ** 2).sum() for one in (smoothed, reads.counts)]
    assert errors[0] < errors[1] / 4


def test_diagonals_that_were_cut_off_do_not_bend_the_decay():
    band = drawn(20)[2]
    cut_off = distance_decay(Band(band.counts * (np.arange(200) < 150), 10_000))
    np.testing.assert_allclose(cut_off[:150], distance_decay(band)[:150], rtol=0.03)
    assert not cut_off[150:].any()
    # Where reads are so few that they run out by chance, the decay goes on.
    sparse = drawn(0.002)[2]
    assert not sparse.counts[:, -3:].any()
    assert distance_decay(sparse)[-1] > 0
