"""What is written is what is read, by us and by each format's own library."""

import tempfile
from pathlib import Path

import cooler
import hictkpy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hicarn_jax import InputError, open_map
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.rounding import rounded, row_offsets
from hicarn_jax.io import hic_layout, hic_writer
from hicarn_jax.io.write import ENDINGS, create_map
from tests.maps import as_read, load_cool, reads, true_rates


def write(path, bins, matrix, rows=7, dtype=np.float32, **options):
    row, column = (ends.astype(np.int32) for ends in np.nonzero(np.triu(matrix)))
    pixels = Pixels(row, column, matrix[row, column])
    with create_map(path, bins, **options) as writer:
        writer.write((pixels.where(row // rows == n) for n in range(len(bins) // rows + 1)), dtype)
    return path


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(
    sizes=st.lists(st.integers(1, 240_000), min_size=1, max_size=3),
    density=st.sampled_from([0.02, 1.0]),
    rows=st.integers(1, 40),
    seed=st.integers(0, 99),
)
def test_write_then_read_is_the_identity(ending, sizes, density, rows, seed):
    sizes = sizes[:1] if ending == ".npz" else sizes
    bins = Bins({f"scaffold {9 - n}": size for n, size in enumerate(sizes)}, 10_000, "made up")
    matrix = reads(np.full((len(bins),) * 2, density), seed) * np.float32(0.37)
    matrix[0, 0] = 1e-6
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder, f"a{ending}"), bins, matrix, rows, metadata={"note": "é"})
        contacts = open_map(path)
        assert (contacts.bins, contacts.metadata) == (bins, {"note": "é"})
        np.testing.assert_array_equal(as_read(contacts), matrix.astype(np.float32))


@pytest.fixture(scope="module")
def genome():
    bins = Bins({"chrA": 2_095_000, "chrB": 900_000}, 10_000, "toy")
    return bins, reads(true_rates(300) + 0.2)


def test_every_level_of_an_mcool_is_the_sum_and_is_balanced(genome, tmp_path):
    bins, matrix = genome
    path = write(tmp_path / "a.mcool", bins, matrix, balance=True)
    assert cooler.fileops.is_multires_file(str(path))
    for size in (20_000, 50_000, 100_000):
        coarse = tmp_path / f"{size}.cool"
        cooler.coarsen_cooler(f"{path}::resolutions/10000", str(coarse), size // 10_000, 10**6)
        level = f"{path}::resolutions/{size}"
        np.testing.assert_array_equal(load_cool(level), load_cool(coarse))
        far = np.triu(np.nan_to_num(load_cool(level, balance=True)), 2)
        totals = (far + far.T).sum(axis=0)
        np.testing.assert_allclose(totals[totals > 0], 1, atol=0.01)


def test_balancing_agrees_with_coolers(genome, tmp_path):
    path = write(tmp_path / "a.cool", *genome, balance=True)
    expected, _ = cooler.balance_cooler(cooler.Cooler(str(path)))
    ours = open_map(path).weights().values
    assert np.mean(np.isnan(ours) == np.isnan(expected)) > 0.98
    assert np.nanmax(np.abs(ours / expected - 1)) < 0.05


@pytest.mark.parametrize("block_bins", [16, 1000])
def test_hictkpy_reads_any_window_of_a_hic_file(genome, tmp_path, monkeypatch, block_bins):
    for module in (hic_layout, hic_writer):
        monkeypatch.setattr(module, "BLOCK_BINS", block_bins)
    monkeypatch.setattr("hicarn_jax.io.cool_reader.CHUNK_PIXELS", 3000)
    bins, matrix = genome
    path = write(tmp_path / "a.hic", bins, matrix, balance=True)
    file = hictkpy.File(path, 10_000)
    np.testing.assert_array_equal(file.fetch().to_numpy(), matrix)
    corner = file.fetch("chrA:100000-400000", "chrA:1500000-2000000").to_numpy()
    np.testing.assert_array_equal(corner, matrix[10:40, 150:200])
    assert hictkpy.File(path, 50_000).fetch().sum() == np.triu(matrix).sum()

    balanced = np.nan_to_num(file.fetch("chrB", normalization="SCALE").to_numpy())
    good = balanced.any(axis=0)
    np.testing.assert_allclose(balanced.sum(axis=0)[good], balanced.sum() / good.sum(), rtol=0.01)
    raw = matrix[210:, 210:][good][:, good]
    assert np.triu(balanced).sum() == pytest.approx(np.triu(raw).sum(), rel=1e-3)


def test_a_hic_files_expected_values_are_the_diagonals_means(tmp_path):
    matrix = reads(true_rates(100)) + 1
    path = write(tmp_path / "a.hic", Bins({"c": 1_000_000}, 10_000), matrix)
    ratios = hictkpy.File(path, 10_000, matrix_type="oe").fetch("c", count_type="float").to_numpy()
    np.testing.assert_allclose([np.diagonal(ratios, d).mean() for d in range(100)], 1, rtol=1e-4)


def test_many_contigs_are_written_to_hic_together(tmp_path, monkeypatch):
    calls, write_blocks = [], hic_layout.write_blocks
    monkeypatch.setattr(hic_layout, "write_blocks", lambda *a: calls.append(write_blocks(*a)))
    bins = Bins({f"contig{number}": 25_000 for number in range(40)}, 10_000)
    matrix = reads(np.full((120, 120), 0.3))
    path = write(tmp_path / "a.hic", bins, matrix)
    np.testing.assert_array_equal(hictkpy.File(path, 10_000).fetch().to_numpy(), matrix)
    assert len(calls) <= 3


def test_an_npz_is_laid_out_as_the_authors(genome, tmp_path):
    matrix = genome[1][:50, :50].copy()
    matrix[7] = matrix[:, 7] = 0
    path = write(tmp_path / "a.npz", Bins({"c": 500_000}, 10_000), matrix)
    with np.load(path, allow_pickle=False) as file:
        np.testing.assert_array_equal(file["hic"], matrix)
        np.testing.assert_array_equal(file["compact"], np.delete(np.arange(50), 7))


@pytest.mark.parametrize(
    ("name", "sizes", "message"),
    [
        ("a.txt", {"a": 10}, "End it in .cool"),
        ("a.npz", {"a": 10, "b": 10}, "`chroms`"),
        ("a.npz", {"a": 10**9}, "over the limit"),
    ],
)
def test_an_impossible_output_is_refused_at_once(tmp_path, name, sizes, message):
    with pytest.raises(InputError, match=message), create_map(tmp_path / name, Bins(sizes, 1000)):
        pytest.fail("the work began")


def test_a_count_is_never_wrapped_around(tmp_path):
    with pytest.raises(InputError, match="too large"):
        write(tmp_path / "a.cool", Bins({"c": 20}, 10), np.eye(2) * 2**31, dtype=np.int32)


def test_rounding_has_no_bias_and_ignores_chunks():
    values = np.tile(np.float32([7.5, 0.9, 0.25, 2, 0.01]), 20_000)
    pixels = Pixels(np.arange(20_000).repeat(5), np.tile(np.arange(5), 20_000), values)
    offsets = row_offsets(20_000, np.random.default_rng(0))[pixels.row]
    whole = rounded(pixels, offsets)
    np.testing.assert_allclose(
        np.bincount(whole.column, whole.value) / 20_000, values[:5], atol=0.01
    )
    assert set(np.bincount(whole.row, whole.value)) == {10, 11}
    halves = [rounded(pixels.where(part), offsets[part]) for part in (np.s_[:35], np.s_[35:])]
    np.testing.assert_array_equal(Pixels.merged(halves), whole)


@pytest.mark.parametrize("scaffolds", [3, pytest.param(5000, marks=pytest.mark.slow)])
def test_a_cooler_is_laid_out_as_cooler_lays_it_out(scaffolds, tmp_path):
    sizes = {f"scaffold_{number}": 25_000 + number for number in range(scaffolds)}
    pixels = Pixels(*np.array([[0, 1, 4], [2, 7, 4], [5, 6, 7]], np.int32))
    with create_map(tmp_path / "ours.cool", Bins(sizes, 10_000, "x1")) as writer:
        writer.write([pixels], np.int32)
    table = pd.DataFrame(dict(zip(("bin1_id", "bin2_id", "count"), pixels, strict=True)))
    bins = cooler.binnify(pd.Series(sizes), 10_000)
    cooler.create_cooler(str(tmp_path / "theirs.cool"), bins, table, assembly="x1")
    ours, theirs = (cooler.Cooler(str(tmp_path / f"{name}.cool")) for name in ("ours", "theirs"))
    for part in ("chroms", "bins", "pixels"):
        found, expected = (getattr(one, part)()[:] for one in (ours, theirs))
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    own = {"creation-date": None, "generated-by": None}
    assert ours.info | own == theirs.info | own
    with ours.open() as one, theirs.open() as other:
        for index in ("indexes/chrom_offset", "indexes/bin1_offset"):
            np.testing.assert_array_equal(one[index], other[index])
