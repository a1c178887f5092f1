"""Coolers and .hic files, made by their own libraries."""

import gzip
import subprocess
import sys

import cooler
import h5py
import hictkpy
import numpy as np
import pandas as pd
import pytest

from hicarn_jax import InputError, downsample, enhance, open_map
from hicarn_jax.io import cool_reader, hic_layout
from hicarn_jax.io.write import create_map
from tests.maps import as_read, reads, save_cool, true_rates

SIZES = {"1": 195_000, "MT": 16_000, "2": 80_000}
MATRIX = reads(np.full((30, 30), 3.0))
DIVISORS = np.linspace(0.5, 2, 30)


@pytest.fixture
def cool(tmp_path):
    return lambda matrix=MATRIX, **options: save_cool(tmp_path / "a.cool", matrix, SIZES, **options)


@pytest.mark.parametrize("square", [False, True])
@pytest.mark.parametrize("dtype", [np.int32, np.uint8, np.float64])
def test_counts_however_they_are_stored(cool, square, dtype):
    contacts = open_map(cool(MATRIX.astype(dtype), square=square))
    np.testing.assert_array_equal(as_read(contacts), MATRIX)
    np.testing.assert_array_equal(contacts.band("2", 8, raw=True).square(), MATRIX[22:, 22:])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, None),
        ({"weight": np.nan}, None),
        ({"weight": DIVISORS}, DIVISORS),
        ({"KR": DIVISORS}, 1 / DIVISORS),
        ({"weight": np.nan, "VC_SQRT": DIVISORS}, 1 / DIVISORS),
    ],
)
def test_weights_that_flatten_nothing_go_by_their_name(cool, columns, expected):
    weights = open_map(cool(columns=columns)).weights()
    np.testing.assert_array_equal(weights and weights.values, expected)


def test_a_weight_column_that_says_it_divides(cool):
    path = cool(columns={"weight": DIVISORS})
    with h5py.File(path, "r+") as file:
        file["bins/weight"].attrs["divisive_weights"] = True
    np.testing.assert_array_equal(open_map(path).weights().values, 1 / DIVISORS)


BIAS = np.exp(np.random.default_rng(0).normal(0, 0.2, 30))
UNEVEN = reads(20 * np.outer(BIAS, BIAS))


@pytest.mark.parametrize("name", ["weight", "KR", "VC"])
@pytest.mark.parametrize("power", [1, -1])
def test_weights_are_used_in_the_direction_that_flattens_the_rows(cool, name, power):
    path = cool(UNEVEN, columns={name: 7 * BIAS**power})
    flattened = open_map(path).weights().values * BIAS
    np.testing.assert_allclose(flattened, flattened[0])


def test_an_inverted_vector_of_a_hic_file_is_turned(cool, tmp_path, monkeypatch):
    write_footer = hic_layout.write_footer

    def inverted(*arguments):
        return write_footer(*arguments[:-1], {key: 1 / one for key, one in arguments[-1].items()})

    monkeypatch.setattr(hic_layout, "write_footer", inverted)
    weights = open_map(rewritten(cool(UNEVEN), tmp_path / "b.hic", balance=True)).weights()
    assert np.nanstd(np.log(weights.values * BIAS)[:20]) < 0.1


def test_a_square_may_fill_either_triangle(cool):
    np.testing.assert_array_equal(as_read(open_map(cool(np.tril(MATRIX), square=True))), MATRIX)
    with pytest.raises(InputError, match="must be symmetric"):
        as_read(open_map(cool(MATRIX + np.tril(MATRIX), square=True)))


def test_a_row_out_of_order_or_with_repeats_loses_nothing(cool):
    path = cool(np.ones((30, 30), int))
    with h5py.File(path, "r+") as file:
        file["pixels/bin2_id"][:4] = [3, 1, 1, 0]
    assert open_map(path).band("1", 5).counts[0].tolist() == [1, 2, 0, 1, 1]


def test_attributes_stored_as_bytes(cool):
    path = cool(np.tril(MATRIX), square=True, assembly="dm6")
    with h5py.File(path, "r+") as file:
        file.attrs.update({name: np.bytes_(str(value)) for name, value in file.attrs.items()})
    assert open_map(path).bins.assembly == "dm6"
    np.testing.assert_array_equal(as_read(open_map(path)), MATRIX)


def test_an_mcool_of_links(cool, tmp_path):
    cooler.fileops.ln(str(cool()), f"{tmp_path}/b.mcool::/resolutions/10000", soft=True)
    np.testing.assert_array_equal(as_read(open_map(tmp_path / "b.mcool")), MATRIX)
    (tmp_path / "a.cool").unlink()
    with pytest.raises(InputError, match=r"links to .*a\.cool, which is missing"):
        open_map(tmp_path / "b.mcool")


@pytest.mark.parametrize("ending", ["cool", "hic"])
def test_a_gzipped_binary_map_names_the_remedy(cool, tmp_path, ending):
    packed = gzip.compress(rewritten(cool(), tmp_path / f"b.{ending}").read_bytes())
    (tmp_path / "b.gz").write_bytes(packed)
    with pytest.raises(InputError, match=r"compressed.*gunzip"):
        open_map(tmp_path / "b.gz")


def test_columns_of_bins_are_kept_or_named(cool, tmp_path, caplog):
    path = cool(columns={"gc": DIVISORS, "sweight": 0.5, "weight": 1.0})
    downsample(path, tmp_path / "b.mcool", ratio=2, chroms="2")
    kept = cooler.Cooler(f"{tmp_path}/b.mcool::resolutions/10000").bins()[:]
    assert (list(kept.gc), set(kept.sweight)) == (list(DIVISORS[22:]), {0.5})
    assert "will lack" not in caplog.text
    downsample(path, tmp_path / "b.hic", ratio=2)
    downsample(path, tmp_path / "b.cool", ratio=2, resolution="20kb")
    assert caplog.text.count("will lack the input's column(s) gc, sweight") == 2


@pytest.mark.slow
def test_enhancing_keeps_a_lower_triangles_reads_and_the_columns_of_bins(tmp_path, enhancer):
    lower, columns = np.tril(reads(true_rates(60))), {"gc": np.linspace(0, 1, 60)}
    path = save_cool(tmp_path / "a.cool", lower, {"c": 600_000}, columns=columns, square=True)
    enhance(path, tmp_path / "b.cool", model=enhancer, progress=False)
    enhanced = cooler.Cooler(str(tmp_path / "b.cool"))
    assert enhanced.info["sum"] == pytest.approx(lower.sum(), rel=0.01)
    np.testing.assert_array_equal(enhanced.bins()["gc"][:], columns["gc"])


def test_another_column_of_pixels_at_any_resolution(cool, tmp_path, caplog):
    contacts = open_map(cool())
    with create_map(tmp_path / "b.mcool", contacts.bins) as writer:
        chunks = (chunk for chrom in contacts.bins.sizes for chunk in contacts.pixels(chrom))
        writer.write(((*chunk, 2 * chunk.value) for chunk in chunks), extra=["twice"])
    for size in (10_000, 30_000):
        own = open_map(tmp_path / "b.mcool", size)
        np.testing.assert_array_equal(as_read(own.column("twice")), 2 * as_read(own))
        assert own.column("thrice") is None
    downsample(tmp_path / "b.mcool", tmp_path / "c.cool", ratio=2)
    assert "will lack the input's column(s) twice" in caplog.text


@pytest.mark.parametrize("ending", ["cool", "hic"])
def test_a_region_is_read_alone(cool, tmp_path, monkeypatch, ending):
    path = rewritten(cool(), tmp_path / f"b.{ending}")
    monkeypatch.setattr(cool_reader, "CHUNK_PIXELS", 20)
    contacts = open_map(path)
    band = contacts.band("1", 6, rows=range(9, 15))
    np.testing.assert_array_equal(band.square(), MATRIX[9:15, 9:15])
    read = np.concatenate([chunk.row for chunk in contacts._read("1", range(9, 15), 6)])
    assert set(read) <= set(range(8, 16))


def test_chromosomes_are_found_however_they_are_typed(cool):
    contacts = open_map(cool())
    assert contacts.select("Chr2, chrM,1") == ["1", "MT", "2"]
    with pytest.raises(InputError, match=r"no chromosome 'chr3'\. It has 1, MT, 2"):
        contacts.select(["chr3"])


@pytest.mark.parametrize(
    ("stored", "chosen"), [((25,), 25), ((5, 10, 25), 10), ((2, 5, 25), 10), ((25, 50), None)]
)
def test_the_only_map_or_else_10_kb(tmp_path, stored, chosen):
    path = tmp_path / "a.mcool"
    for size in stored:
        matrix = np.eye(100 // size, dtype=int) * size
        save_cool(f"{path}::resolutions/{size}000", matrix, {"c": 100_000}, size * 1000, mode="a")
    if chosen:
        np.testing.assert_array_equal(as_read(open_map(path)), np.eye(100 // chosen) * chosen)
    else:
        with pytest.raises(InputError, match=r"no 10000 bp map .* resolution=25000"):
            open_map(path)


def test_coarsening_equals_coolers(cool, tmp_path):
    cooler.coarsen_cooler(str(cool()), str(tmp_path / "b.cool"), 3, 100)
    expected = cooler.Cooler(str(tmp_path / "b.cool")).matrix(balance=False)[:]
    np.testing.assert_array_equal(as_read(open_map(tmp_path / "a.cool", 30_000)), expected)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (MATRIX * 0, "no contacts"),
        (-MATRIX, "negative"),
        (MATRIX + np.inf, "infinite"),
        (MATRIX * 1e39, "too large"),
    ],
)
def test_values_that_are_not_contacts(cool, matrix, message):
    with pytest.raises(InputError, match=message):
        as_read(open_map(cool(matrix)))


def test_variable_bins(tmp_path):
    bins = pd.DataFrame({"chrom": "c", "start": [0, 40, 130], "end": [40, 130, 150]})
    pixels = pd.DataFrame({"bin1_id": [0], "bin2_id": [1], "count": [1]})
    cooler.create_cooler(str(tmp_path / "a.cool"), bins, pixels)
    with pytest.raises(InputError, match="varying size"):
        open_map(tmp_path / "a.cool")


def test_hicexplorers_h5_names_its_converter(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["matrix/data"], file["intervals/start_list"] = [1], [0]
    with pytest.raises(InputError, match="hicConvertFormat"):
        open_map(tmp_path / "a.h5")


def rewritten(source, target, **options):
    contacts = open_map(source)
    with create_map(target, contacts.bins, **options) as writer:
        writer.write(chunk for chrom in SIZES for chunk in contacts.pixels(chrom))
    return target


@pytest.mark.parametrize("ending", ["cool", "mcool", "hic"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
def test_a_truncated_download(cool, tmp_path, ending, kept):
    path = rewritten(cool(), tmp_path / f"b.{ending}", balance=True)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        open_map(path).weights()


def test_a_hic_file_from_hictkpy(cool, tmp_path):
    writer = hictkpy.hic.FileWriter(tmp_path / "a.hic", SIZES, 10_000, assembly="GRCh38")
    writer.add_pixels(cooler.Cooler(str(cool())).pixels()[:])
    writer.finalize()
    contacts = open_map(tmp_path / "a.hic")
    assert (contacts.bins.sizes, contacts.bins.assembly, contacts.weights()) == (
        SIZES,
        "GRCh38",
        None,
    )
    np.testing.assert_array_equal(as_read(contacts), MATRIX)


def test_a_hic_file_with_no_norm_vector_for_one_chromosome(cool, tmp_path, monkeypatch):
    write_footer = hic_layout.write_footer

    def without_the_first(*arguments):
        *others, divisors = arguments
        return write_footer(*others, {key: one for key, one in divisors.items() if key[0] != 1})

    with monkeypatch.context() as patch:
        patch.setattr(hic_layout, "write_footer", without_the_first)
        partial = rewritten(cool(), tmp_path / "b.hic", balance=True)
    weights = open_map(partial).weights()
    assert np.isnan(weights.values[:20]).all()
    assert np.isfinite(weights.values[22:]).any()
    path = rewritten(partial, tmp_path / "c.cool", balance=True, like=weights)
    totals = np.nansum(cooler.Cooler(str(path)).matrix().fetch("1"), axis=0)
    assert np.count_nonzero(np.isclose(totals, 1, atol=0.01)) >= 18


def test_a_damaged_chunk_of_pixels(cool):
    path = cool()
    with h5py.File(path) as file:
        chunk = file["pixels/count"].id.get_chunk_info(0)
    with path.open("r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(b"\xff" * 8)
    with pytest.raises(InputError, match="damaged"):
        as_read(open_map(path))


def test_reading_a_cooler_imports_neither_cooler_nor_pandas(cool):
    script = (
        f"import sys, hicarn_jax; hicarn_jax.open_map({str(cool())!r}).band('1', 5); "
        "assert not {'cooler', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
