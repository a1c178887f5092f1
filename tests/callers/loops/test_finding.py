import numpy as np
import pandas as pd
import pytest

from hicarn_jax.callers.loops import describing
from hicarn_jax.callers.loops.field import LoopField, _poisson_z, anchors
from hicarn_jax.callers.loops.finding import find_loops, selected
from hicarn_jax.callers.loops.sums import RectangleSums
from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.scatter import measure_scatter
from tests.loop_maps import DOTS, chromosome, dotted, drawn, found


def loops_of(band, **options):
    return find_loops(LoopField(band, scatter=measure_scatter([band])), 200, **options)


def test_rectangle_sums_are_those_of_the_matrix():
    band = Band(np.random.default_rng(0).random((60, 25), np.float32), 1).crop(0, 60)
    matrix, sums = np.pad(np.triu(band.square()), 40), RectangleSums(band.counts, 2 * band.counts)
    pixels, edges = np.array([(0, 0), (3, 20), (30, 54), (55, 59)]), np.array([-32, -2, 1, 33])
    for (row, column), cells in zip(pixels + 40, sums.around(pixels, edges)[1], strict=True):
        patch = matrix[row - 32 : row + 33, column - 32 : column + 33]
        wanted = np.add.reduceat(np.add.reduceat(patch, [0, 30, 33], 0), [0, 30, 33], 1)
        np.testing.assert_allclose(cells, 2 * wanted, atol=1e-3)
    assert sums.squares(2)[17, 3, 0] == pytest.approx(matrix[41:46, 58:63].sum(), abs=1e-3)
    between = sums.between(np.array([[-9, 12]]), np.array([[14, 99]]))
    assert between[0].item() == pytest.approx(matrix[:52, 54:].sum(), abs=1e-3)


def test_probabilities_come_true_and_the_rate_holds():
    truth, reads = chromosome(60, 2)
    calls, strict = loops_of(reads), loops_of(reads, fdr=0.1)
    right = found(anchors(calls), truth.loops)
    # A simulation lists all its loops, and the real lists that the caller learned from do not.
    assert -0.05 < right.mean() - calls.probability.mean() < 0.25
    assert right.sum() > 0.45 * len(truth.loops)
    assert 10 < len(strict) < len(calls)
    assert found(anchors(strict), truth.loops).mean() > 0.85


@pytest.mark.parametrize("depth", [0.5, 8, 120])
def test_domains_without_loops_give_none(depth):
    assert len(loops_of(chromosome(50, depth, loops_per_mb=0)[1])) <= 1


def test_duplicated_reads_are_not_loops():
    reads = chromosome(50, 1, loops_per_mb=0)[1]
    assert len(loops_of(Band(3 * reads.counts, 10_000))) <= 1


def test_duplicated_reads_keep_their_loops():
    reads = chromosome(20, 4)[1]
    once, thrice = (anchors(loops_of(Band(n * reads.counts, 10_000))) for n in (1, 3))
    assert found(once, thrice).mean() > 0.8


def test_the_blotches_of_single_cells_are_not_loops():
    rng, cells = np.random.default_rng(0), chromosome(50, 0.1, loops_per_mb=0)[1]
    row, column, value = to_pixels(cells.counts)
    ends = np.repeat([row, column], value.astype(int) * rng.geometric(0.2, len(row)), axis=1)
    row, column = np.sort(ends + rng.normal(0, 0.7, ends.shape).round().astype(int), axis=0)
    counts = np.histogram2d(row, column - row, (np.arange(5001), np.arange(215)))[0]
    assert len(loops_of(Band(counts.astype(np.float32), 10_000))) <= 1


@pytest.mark.parametrize("direction", [1, -1])
def test_the_streak_of_a_repeat_is_no_loop(direction):
    rates, steps = dotted(depth=10), np.arange(8)
    rates[20 + steps, 110 + direction * steps - steps] += [18, 6, 28, 45, 16, 4, 24, 12]
    assert found(anchors(loops_of(drawn(rates))), DOTS).tolist() == [True] * len(DOTS)


def test_calls_do_not_depend_on_the_blocks(monkeypatch):
    reads = chromosome(12, 8)[1]
    whole = loops_of(reads)
    monkeypatch.setattr(describing, "_BLOCK_ROWS", 170)
    pd.testing.assert_frame_equal(loops_of(reads), whole, atol=1e-3)


def test_q_is_the_expected_share_of_false_calls_in_the_whole_map():
    tables = [
        pd.DataFrame({"bin1": 0, "bin2": [1, 2], "probability": p})
        for p in ([0.5, 0.9], [0.7, 0.2])
    ]
    assert [one.q.round(6).tolist() for one in selected(tables, 0.5)] == [[0.3, 0.1], [0.2]]
    assert [len(one) for one in selected(tables, 0.25)] == [1, 1]


def test_z_of_one_pixel_is_the_root_of_its_deviance():
    reads, rates = np.array([3.0, 150.0, 2.0]), np.array([0.01, 100.0, 9.0])
    wanted = np.sqrt(2 * (reads * np.log(reads / rates) - reads + rates)) * [1, 1, -1]
    np.testing.assert_allclose(_poisson_z(reads, rates[:, None], np.ones(1)), wanted)
