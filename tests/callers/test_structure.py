import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from hicarn_jax.analysis import build_structures
from hicarn_jax.callers.structure.folding import distance_correlation, fold
from hicarn_jax.callers.structure.pdb import read_pdb
from tests.maps import reads, save_cool


def walk(seed, bins=120):
    return np.cumsum(np.random.default_rng(seed).normal(size=(bins, 3)), axis=0)


@pytest.mark.parametrize("alpha", [0.5, 1.0])
def test_a_known_structure_is_recovered_from_reads(tmp_path, alpha):
    rates = pdist(walk(0)) ** (-1 / alpha)
    counts = reads(squareform(20 * rates / np.median(rates)))
    path = save_cool(tmp_path / "a.cool", counts, {"chr1": 1_200_000})
    (built,) = build_structures(path, region="chr1").structures
    assert distance_correlation(built.points, walk(0))[0] >= 0.95
    assert built.alpha == pytest.approx(alpha, abs=0.21)


def test_a_batch_gives_each_its_own_structure():
    walks = [walk(1), walk(2, 100), walk(3)]
    matrices = [squareform(pdist(points) ** -2) for points in walks]
    matrices[2][7] = matrices[2][:, 7] = 0
    *folds, empty = fold([*matrices, np.zeros((120, 120))])
    for points, built in zip(walks, folds, strict=True):
        assert built.alpha == 0.5
        assert distance_correlation(points, built.points)[0] > 0.999
    assert np.flatnonzero(np.isnan(folds[2].points[:, 0])).tolist() == [7]
    assert np.isnan(empty.points).all()


def test_likeness_ignores_turn_mirror_and_scale():
    moved = -3 * Rotation.from_rotvec([1, 2, 3]).apply(walk(4)) + 7
    assert distance_correlation(walk(4), moved) == pytest.approx((1, 1))
    assert distance_correlation(walk(4), walk(5))[0] < 0.8


def test_command_writes_a_pdb_that_can_be_compared(hicarn, simulated, enhanced):
    flags = "--region=2:1-3Mb", "--split=1000000"
    assert hicarn("structure", simulated.deep, "deep.pdb", *flags)[0] == 0
    built = build_structures(simulated.deep, region="chr2:1M-3M", split=1_000_000).structures
    for written, made in zip(read_pdb("deep.pdb"), built, strict=True):
        assert written.region == made.region
        assert distance_correlation(written.points, made.points)[0] > 0.9999
    tables = []
    for other in ("deep.pdb", simulated.deep):
        assert hicarn("structure", enhanced, "new.pdb", *flags, f"--against={other}")[0] == 0
        tables.append(pd.read_csv("new.tsv", sep="\t"))
    pd.testing.assert_frame_equal(*tables, rtol=1e-3)
    assert (tables[0].pearson > 0.9).all()
