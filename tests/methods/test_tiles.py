import numpy as np
import pytest

from hicarn_jax import InputError, default_config
from hicarn_jax.contacts.band import Band
from hicarn_jax.methods.hicarn.tile_records import published_records, tile_records
from hicarn_jax.methods.hicarn.tiles import Compaction, Tiling, cut


def symmetric(length, seed=0):
    upper = np.triu(np.random.default_rng(seed).integers(1, 400, (length, length)))
    return (upper + np.triu(upper, 1).T).astype(np.float32)


@pytest.mark.parametrize("stride", [40, 28])
@pytest.mark.parametrize(("length", "width"), [(40, 40), (41, 30), (133, 50), (410, 200)])
def test_cutting_and_pasting_gives_back_every_pixel(length, width, stride):
    matrix = symmetric(length)
    band, tiling = Band.from_square(matrix, 1, width + 120), Tiling(length, width, stride)
    tiles = list(cut(band.counts, tiling.corners, tiling.reach))
    for (row, column), tile in zip(tiling.corners, tiles, strict=True):
        np.testing.assert_array_equal(tile, matrix[row : row + 40, column : column + 40])
    np.testing.assert_allclose(tiling.paste(tiles), band.counts[:, :width], rtol=1e-5)


def test_paper_tiles_are_six_to_a_row_and_do_not_mix():
    tiling = Tiling(410, 200, 40)
    assert [c for r, c in tiling.corners if r == 0] == [0, 40, 80, 120, 160, 200]
    pasted = tiling.paste(np.full((40, 40), r * 1000.0 + c) for r, c in tiling.corners)
    assert pasted[39, 1] == 40
    assert pasted[399, 0] == 360_360
    assert pasted[400, 0] == 370_370


def test_overlapping_tiles_that_disagree_leave_no_step():
    tiling = Tiling(300, 100, 28)
    pasted = tiling.paste(np.full((40, 40), r // 28 % 2) for r, _ in tiling.corners)
    assert np.ptp(pasted[:180, 50]) == 1
    assert np.abs(np.diff(pasted[:180, 50])).max() < 0.25


def test_compaction_drops_empty_bins_and_restores_them():
    matrix = symmetric(60)
    matrix[[0, 7, 8, 59]] = matrix[:, [0, 7, 8, 59]] = 0
    band = Band.from_square(matrix, 1, 60)
    compaction, kept = Compaction.of(band), matrix.any(axis=0)
    compact = compaction.apply(band.counts)
    np.testing.assert_array_equal(Band(compact, 1).square(), matrix[kept][:, kept])
    np.testing.assert_array_equal(compaction.undo(compact), band.counts)


def test_training_tiles_are_balanced_compacted_thinned_and_clamped():
    matrix, weights = symmetric(91), np.random.default_rng(1).uniform(0.8, 1.2, 91)
    weights[5] = np.nan
    band, data = Band.from_square(matrix, 10_000, 320), default_config("hicarn1").data
    records = list(tile_records(band, weights, data, 1, np.random.default_rng(0)))

    good = np.isfinite(weights)
    even = (matrix * np.outer(weights, weights))[good][:, good]
    deep = np.floor(even * np.triu(matrix[good][:, good]).sum() / np.triu(even).sum())
    expected = np.stack([deep[:40, :40], deep[:40, 40:80], deep[40:80, 40:80]])
    high = np.stack([record["high"] for record in records]) * 255
    assert np.mean(np.abs(high - np.minimum(expected, 255)) < 1e-3) > 0.995
    low = np.stack([record["low"] for record in records]) * 100
    np.testing.assert_allclose(low, np.rint(low), atol=1e-4)
    assert low.sum() == pytest.approx(expected.sum() / 16, rel=0.02)


def test_thinning_first_leaves_the_target_as_uneven_as_the_input_cannot_see():
    data, rng = default_config("hicarn1").data, np.random.default_rng(0)
    factors = rng.lognormal(0, 0.3, 40)
    band = Band.from_square(rng.poisson(3 * np.outer(factors, factors)), 10_000, 320)

    def unevenness(thin_first):
        data.thin_first = thin_first
        records = list(tile_records(band, None, data, 20, rng))
        low, high = (np.stack([one[name] for one in records]) for name in ("low", "high"))
        assert low.sum() * 100 * 16 == pytest.approx(high.sum() * 255, rel=0.1)
        return np.std(np.log(high.sum(axis=2)), axis=1).mean()

    assert unevenness(False) < 0.1 < 0.2 < unevenness(True)


def test_the_authors_tile_files_are_read_without_pickle(tmp_path):
    tiles, data = np.random.default_rng(0).random((2, 3, 1, 40, 40)), default_config("hicarn1").data
    # Their files also hold pickled dictionaries, which must never be opened.
    np.savez(tmp_path / "good.npz", data=tiles[0], target=tiles[1], sizes=np.array({1: 2}))
    records = list(published_records(tmp_path / "good.npz", data))
    np.testing.assert_allclose([record["high"] for record in records], tiles[1, :, 0], rtol=1e-6)

    np.savez(tmp_path / "pickled.npz", data=np.array([{}]), target=tiles[1])
    np.savez(tmp_path / "counts.npz", data=tiles[0] * 100, target=tiles[1])
    for name in ("pickled.npz", "counts.npz"):
        with pytest.raises(InputError, match=name):
            list(published_records(tmp_path / name, data))
