"""Maps that are unusual, but right."""

import cooler
import jax
import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax import InputError
from hicarn_jax.contacts.thin import thin
from tests.maps import reads, save_cool, triplets, true_rates


def misfit(estimate, rates):
    return np.triu((estimate - rates) ** 2 / (rates + 0.1)).sum()


def test_floats_squares_and_text_give_one_result(small, enhance, tmp_path):
    expected, sizes = enhance(small.path), {"chr1": 1_200_000}
    square = save_cool(
        tmp_path / "a.cool", small.matrix * 1.0, sizes, square=True, columns={"weight": np.nan}
    )
    np.testing.assert_array_equal(enhance(square), expected)
    (tmp_path / "a.txt").write_text(triplets(small.matrix * 1.0, 10_000))
    np.testing.assert_array_equal(enhance(tmp_path / "a.txt", chroms="1"), expected)


@pytest.mark.parametrize("removed", [1, 2])
def test_removed_diagonals_stay_removed(small, enhancer, removed):
    result = hicarn_jax.enhance_array(np.triu(small.matrix, removed), model=enhancer)
    assert not np.tril(np.triu(result), removed - 1).any()
    rates = np.triu(small.rates, removed)
    assert misfit(result, rates) < 0.3 * misfit(np.triu(small.matrix, removed), rates)


def test_an_amplified_region_keeps_its_reads(enhancer):
    copies = np.where(np.arange(400) // 60 == 3, 15, 1)
    rates = true_rates(400, depth=3) * np.minimum.outer(copies, copies)
    matrix, block = reads(rates), np.s_[180:240, 180:240]
    result = hicarn_jax.enhance_array(matrix, model=enhancer)
    assert result[block].sum() == pytest.approx(matrix[block].sum(), rel=0.03)
    assert misfit(result[block], rates[block]) < misfit(matrix[block], rates[block])
    assert misfit(result, rates) < 0.5 * misfit(matrix, rates)


def test_a_total_past_32_bits(small, enhancer, tmp_path):
    matrix = reads(small.rates * 3e5).astype(np.int32)
    total = np.triu(matrix).sum(dtype=np.int64)
    assert total > 2**31
    source = save_cool(tmp_path / "a.cool", matrix, {"chr1": 1_200_000})
    assert hicarn_jax.enhance(source, tmp_path / "b.cool", model=enhancer).input_contacts == total
    assert cooler.Cooler(str(tmp_path / "b.cool")).info["sum"] == pytest.approx(total, rel=1e-4)


@pytest.mark.parametrize("resolution", [1000, 10_000, 100_000])
@pytest.mark.parametrize("depth", [0.5, 100, 300, 30_000])
def test_no_depth_or_resolution_makes_a_map_worse(enhancer, resolution, depth):
    rates = true_rates(300, depth=depth, resolution=resolution)
    matrix = reads(rates)
    reach = min(200 * resolution, 2_000_000)
    result = hicarn_jax.enhance_array(
        matrix, model=enhancer, resolution=resolution, max_distance=reach
    )
    assert misfit(result, rates) <= 1.001 * misfit(matrix, rates)
    assert (
        np.triu((result - rates) ** 2, 2).sum() <= 1.001 * np.triu((matrix - rates) ** 2, 2).sum()
    )


def test_a_real_deep_map_predicts_its_held_out_reads_better(data_dir, enhancer):
    contacts = hicarn_jax.open_map(data_dir / "hic/test/GM12878_chr21.deep.cool")
    deep = np.triu(contacts.band("chr21", 200).crop(3000, 3500).square())
    seen = thin(deep, 0.8, np.random.default_rng(0))
    result, unseen = np.triu(hicarn_jax.enhance_array(seen, model=enhancer)), 4 * (deep - seen)
    assert np.sum((result - unseen) ** 2) < np.sum((seen - unseen) ** 2)


@pytest.mark.slow
def test_thousands_of_scaffolds_take_one_line_and_no_compiling(
    small, enhancer, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("hicarn_jax.inference.enhance_file._log.handlers", [caplog.handler])
    lengths = np.array([*range(120, 110, -1), *[2] * 2000])
    sizes = pd.Series(lengths * 10_000, [f"s{number}" for number in range(len(lengths))])
    parts = []
    for start, length in zip(np.cumsum(lengths) - lengths, lengths, strict=True):
        row, column = np.nonzero(np.triu(small.matrix[:length, :length]))
        parts.append(np.column_stack([row + start, column + start, small.matrix[row, column]]))
    pixels = pd.DataFrame(np.concatenate(parts), columns=["bin1_id", "bin2_id", "count"])
    cooler.create_cooler(str(tmp_path / "a.cool"), cooler.binnify(sizes, 10_000), pixels)
    hicarn_jax.enhance(small.path, tmp_path / "b.cool", model=enhancer, max_distance=1_200_000)
    with jax.log_compiles():
        record = hicarn_jax.enhance(tmp_path / "a.cool", tmp_path / "b.cool", model=enhancer)
    assert len(record.chroms) == 10
    (line,) = set(caplog.messages)
    assert "s10, s11" in line
    assert "1992 more" in line


def test_fine_bins_get_a_narrower_band(small, enhancer, tmp_path):
    source = save_cool(tmp_path / "a.cool", small.matrix, {"chr1": 120_000}, 1000)
    assert hicarn_jax.enhance(source, tmp_path / "b.cool", model=enhancer).max_distance == 400_000


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (np.ones((3, 4)), {}, "square array"),
        (np.arange(9).reshape(3, 3), {}, "not symmetric"),
        (np.zeros((50, 50)), {}, "no contacts"),
        (np.full((50, 50), 0.5), {}, "not raw counts"),
        (np.full((50, 50), np.nan), {}, "NaN"),
        (np.broadcast_to(1, (60_000, 60_000)), {}, "over the limit"),
        (np.ones((50, 50)), {"resolution": 500}, "Pass resolution=1000"),
        (np.ones((50, 50)), {"resolution": 250_000}, "Bin the reads at 100000 bp"),
    ],
)
def test_arrays_that_are_refused(enhancer, matrix, options, message):
    with pytest.raises(InputError, match=message):
        hicarn_jax.enhance_array(matrix, model=enhancer, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GM12878_chr21_whole.cool", {}),
        ("LNCaP_two_regions.cool", {}),
        ("coarse_chr21_chr22.mcool", {"resolution": 50_000}),
        ("v8_chr22.hic", {}),
        ("v9_fly_100kb.hic", {}),
        ("chr22_5kb.RAWobserved.gz", {}),
        ("bin_index_triplets_chr4_10kb.txt.gz", {"resolution": 10_000, "chroms": "chr4"}),
        ("dense_chr21_30-35Mb_10kb.txt.gz", {"resolution": 10_000, "chroms": "chr21"}),
    ],
)
def test_real_files_keep_their_bins_totals_and_bad_bins(
    data_dir, enhancer, tmp_path, name, options
):
    source = data_dir / "hic" / "formats" / name
    record = hicarn_jax.enhance(source, tmp_path / "a.cool", model=enhancer, **options)
    before, after = hicarn_jax.open_map(source, **options), hicarn_jax.open_map(tmp_path / "a.cool")
    assert before.bins == after.bins
    for chrom in record.chroms:
        raw, enhanced = (one.band(chrom, 2_000_000 // record.resolution) for one in (before, after))
        assert enhanced.counts.sum() == pytest.approx(raw.counts.sum(), rel=0.02)
        assert not enhanced.mask[~before.band(chrom, 1000).mask].any()
    if weights := before.weights():
        assert np.isnan(after.weights().values[np.isnan(weights.values)]).all()
