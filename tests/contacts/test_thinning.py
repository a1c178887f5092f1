import tempfile
from pathlib import Path

import cooler
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hicarn_jax import InputError, downsample
from hicarn_jax.io import cool_reader
from tests.maps import load_cool, reads, save_cool

SIZES = {"a": 1_000_000, "b": 1_000_000}


def thinned(folder, matrix, sizes=SIZES, **options):
    source = save_cool(Path(folder, "in.cool"), matrix, sizes)
    kept = downsample(source, Path(folder, "out.cool"), **options)
    result = load_cool(Path(folder, "out.cool"))
    assert kept == np.triu(result).sum(dtype=np.int64)
    return result


@pytest.mark.parametrize("count", [1, 12])
def test_thinning_is_binomial_within_and_between_chromosomes(tmp_path, count):
    result = thinned(tmp_path, np.full((200, 200), count), ratio=3)
    for kept in (result[:100, :100][np.triu_indices(100)], result[:100, 100:].ravel()):
        shares = np.bincount(kept, minlength=count + 1) / len(kept)
        np.testing.assert_allclose(
            shares, stats.binom.pmf(range(count + 1), count, 1 / 3), atol=0.02
        )
    trans = result[:100, 100:]
    assert abs(np.corrcoef(trans[1:].ravel(), trans[:-1].ravel())[0, 1]) < 0.04


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(ratio=st.floats(1, 30), rate=st.floats(0.2, 50), seed=st.integers(0, 99))
def test_thinning_conserves_reads(ratio, rate, seed):
    matrix = reads(np.full((200, 200), rate), seed)
    with tempfile.TemporaryDirectory() as folder:
        result = thinned(folder, matrix, ratio=ratio, seed=seed)
    assert ((result >= 0) & (result <= matrix)).all()
    low, high = stats.binom.interval(1 - 1e-6, np.triu(matrix).sum(), 1 / ratio)
    assert low <= np.triu(result).sum() <= high


def test_only_the_seed_matters_not_chunks_or_chromosome_order(tmp_path, monkeypatch):
    matrix = reads(np.full((200, 200), 3.0))
    first = thinned(tmp_path, matrix, ratio=2, seed=1)
    assert (thinned(tmp_path, matrix, ratio=2, seed=2) != first).mean() > 0.3
    np.testing.assert_array_equal(
        thinned(tmp_path, matrix, ratio=2, seed=1, chroms="b"), first[100:, 100:]
    )
    monkeypatch.setattr(cool_reader, "CHUNK_PIXELS", 700)
    swapped = np.roll(matrix, 100, (0, 1))
    second = thinned(tmp_path, swapped, dict(reversed(SIZES.items())), ratio=2, seed=1)
    np.testing.assert_array_equal(np.roll(second, 100, (0, 1)), first)


def test_a_total_past_32_bits(tmp_path):
    source = save_cool(tmp_path / "in.cool", np.full((200, 200), 10**8, np.int32), SIZES)
    total = 20_100 * 10**8
    assert downsample(source, tmp_path / "out.mcool", ratio=1) == total
    coarse = cooler.Cooler(f"{tmp_path}/out.mcool::resolutions/100000")
    assert coarse.info["sum"] == coarse.pixels()[:]["count"].sum() == total


@pytest.mark.parametrize(
    ("scale", "options", "message"),
    [
        (1, {"ratio": 0.5}, "ratio is 1 or more"),
        (1, {"ratio": 2, "seed": -1}, "seed is zero or more"),
        (1, {"ratio": 1e15}, "no read"),
        (0.3, {"ratio": 2}, "not raw counts"),
    ],
)
def test_refusals(tmp_path, scale, options, message):
    with pytest.raises(InputError, match=message):
        thinned(tmp_path, np.eye(200, dtype=int) * scale, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["in.cool"]
