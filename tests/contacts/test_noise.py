"""Scatter, hot pixels and pull-down: counts that are not plain reads over decay and coverage."""

import numpy as np
import pytest

from hicarn_jax import InputError, open_map
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.hidden_reads import split_reads
from hicarn_jax.contacts.hot_pixels import hot_pixels, tamed
from hicarn_jax.contacts.provenance import Enhancement
from hicarn_jax.contacts.scatter import map_scatter, measure_scatter
from tests.maps import duplicated, plain_rates, reads, save_cool, true_rates


def band_of(matrix):
    return Band.from_square(matrix, 10_000, 200)


@pytest.mark.parametrize("depth", [0.1, 3, 100, 3000])
def test_reads_have_a_scatter_of_one_and_no_faults(depth):
    band = band_of(reads(true_rates(800, depth=depth)))
    assert measure_scatter([band]) == 1
    assert tamed(band) is band
    assert not Expected.of(band).pull_down


@pytest.mark.parametrize("depth", [0.5, 30])
def test_the_scatter_of_duplicates_and_of_rescaled_counts(depth):
    counts = reads(true_rates(800, depth=depth))
    for matrix, scatter in ((duplicated(counts, 2), 3), (counts * 4, 4), (counts * 0.01, 0.01)):
        assert measure_scatter([band_of(matrix)]) == pytest.approx(scatter, rel=0.15)


def test_a_maps_scatter_ignores_its_hot_pixels_and_empty_chromosomes(tmp_path):
    counts = np.pad(duplicated(reads(plain_rates(400, 5)), 1.5), (500, 0))
    counts[600, 700] = 10**6
    path = save_cool(tmp_path / "a.cool", counts, {"empty": 5_000_000, "full": 4_000_000})
    assert map_scatter(open_map(path)) == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("scale", [1, 1e-3])
@pytest.mark.parametrize("depth", [0.2, 20])
def test_hot_pixels_are_found_wherever_they_are(depth, scale):
    counts = band_of(reads(true_rates(300, depth=depth))).counts
    planted = [(0, 0), (40, 199), (120, 40), (120, 41), (121, 39), (121, 40), (298, 1)]
    counts[tuple(np.transpose(planted))] = 1e5
    assert list(zip(*hot_pixels(Band(counts * scale, 10_000))[0], strict=True)) == planted


def test_a_hot_block_is_tamed_and_an_amplified_region_is_not():
    copies = np.where(abs(np.arange(2000) - 500) < 12, 100, 1)
    counts = reads(plain_rates(2000, 5) * np.minimum.outer(copies, copies))
    sound = band_of(counts)
    assert tamed(sound) is sound
    counts[900:907, 950:957] = 10**4
    assert len(hot_pixels(band_of(counts))[1]) == 49
    assert tamed(band_of(counts)).counts.sum() == pytest.approx(sound.counts.sum(), abs=100)


def test_the_two_parts_of_duplicated_reads_have_uncorrelated_noise():
    rates = band_of(plain_rates(800, 3)).counts
    band, rng = band_of(duplicated(reads(plain_rates(800, 3)), 2)), np.random.default_rng(0)

    def correlation(scatter):
        parts = split_reads(band, 0.5, rng, scatter)
        noise = [((part.counts - rates) / np.sqrt(rates + 1e-9))[rates > 0] for part in parts]
        return np.corrcoef(*noise)[0, 1]

    assert correlation(1) == pytest.approx(0.5, abs=0.03)
    assert correlation(3) == pytest.approx(0, abs=0.03)


def test_expected_counts_follow_a_pull_down():
    rng = np.random.default_rng(1)
    pull = np.where(rng.random(600) < 0.1, rng.uniform(5, 40, 600), 1)
    rates = plain_rates(600, 3) * np.add.outer(pull, pull)
    fitted, truth = Expected.of(band_of(reads(rates))).pixels()[:, 2:], band_of(rates).counts[:, 2:]
    both = band_of(np.outer(pull > 1, pull > 1)).counts[:, 2:] > 0
    for pixels in (both, ~both):
        assert fitted[pixels].sum() == pytest.approx(truth[pixels].sum(), rel=0.05)
    assert np.median(abs(np.log(fitted[both] / truth[both]))) < 0.1


def test_metadata_of_every_format():
    first = {"enhanced": True, "model": "multiscale", "version": "0.1.0", "resolution": 10_000}
    first |= {"max_distance": 2_000_000, "depth_factor": 16.0, "input_depth": 2.5}
    first |= {"input_contacts": 900, "chroms": ["chr1"], "adaptation": None}
    record = Enhancement.from_metadata({"hicarn": first})
    assert (record.scatter, record.depth_factor, record.chroms) == (1, 16, ("chr1",))
    assert Enhancement.from_metadata(record.as_metadata()) == record
    with pytest.raises(InputError, match="newer"):
        Enhancement.from_metadata({"hicarn": first | {"format_version": 99}})


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("replicates/H1_rep1_chr12_40kb", 2.3, 3),
        ("formats/GM12878_chr21_whole", 0.65, 0.85),
        ("replicates/GM12878_primary_chr22_50kb", 1, 1),
    ],
)
def test_real_maps(data_dir, name, low, high):
    assert low <= map_scatter(open_map(data_dir / "hic" / f"{name}.cool")) <= high
