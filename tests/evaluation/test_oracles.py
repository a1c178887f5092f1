"""Against the original programs on real data, and against their definitions on small input."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax import analysis
from hicarn_jax.callers.domains.topdom import concordance
from hicarn_jax.contacts.band import Band
from hicarn_jax.evaluation.image_scores import ssim, tile_genomedisco
from hicarn_jax.evaluation.reproducibility import scc
from tests.maps import write_bands


def real_map(data_dir, name):
    return data_dir / "hic" / "test" / f"{name}.cool"


def test_scc_of_a_case_worked_by_hand():
    """Diagonal 1 has r = 0.8 over 4 pairs, and diagonal 2 r = -1 over 3: weights 5 and 4."""
    first = np.array([[9, 1, 1], [9, 2, 2], [9, 3, 3], [9, 4, 0], [9, 0, 0]], np.float32)
    second = np.array([[1, 1, 3], [5, 3, 2], [2, 2, 1], [7, 4, 0], [3, 0, 0]], np.float32)
    assert scc(Band(first, 1), Band(second, 1), 0) == pytest.approx((5 * 0.8 - 4) / 9)


@pytest.mark.parametrize("radius", [1, 3])
def test_scc_with_smoothing_by_its_definition(radius):
    length, farthest = 30, 9
    separation = -np.subtract.outer(np.arange(length), np.arange(length))
    near = (separation >= 1) & (separation <= farthest)
    maps = np.random.default_rng(0).poisson(3 / (1 + abs(separation)), (2, length, length)) * near
    smooth = np.zeros(maps.shape)
    for row, column in np.ndindex(length, length):
        rows, columns = (slice(max(at - radius, 0), at + radius + 1) for at in (row, column))
        smooth[:, row, column] = maps[:, rows, columns].mean(axis=(1, 2))
    correlations, weights = [], []
    for diagonal in range(1, farthest + 1):
        pairs = np.diagonal(smooth, diagonal, 1, 2)
        pairs = pairs[:, pairs.any(axis=0)]
        correlations.append(np.corrcoef(pairs)[0, 1])
        weights.append(pairs.shape[1] * (1 + 1 / pairs.shape[1]) / 12)
    first, second = (Band.from_square(one, 1, farthest + 1) for one in maps)
    assert scc(first, second, radius) == pytest.approx(np.average(correlations, weights=weights))


def test_topdom(data_dir):
    paths = sorted((data_dir / "oracles").glob("topdom_w10_*.bed"))
    assert paths
    for path in paths:
        theirs = pd.read_csv(path, sep="\t", header=None)
        deep = real_map(data_dir, path.stem.removeprefix("topdom_w10_") + ".deep")
        ours = analysis.call_tads(deep, balance=False).calls
        assert concordance(*(np.unique(one.iloc[:, 1:3]) for one in (ours, theirs))) >= 0.99


def test_crane(data_dir, tmp_path):
    oracles = data_dir / "oracles"
    matrix = pd.read_csv(oracles / "crane_N2_chrX_10kb.matrix.gz", sep="\t", index_col=0)
    band = Band.from_square(np.nan_to_num(matrix.to_numpy()), 10_000, 200)
    path = write_bands(tmp_path / "n2.cool", {"chrX": band})
    ours = analysis.call_tads(path, method="insulation", balance=False)
    track = oracles / "crane_N2_insulation.bedGraph.gz"
    theirs = pd.read_csv(track, sep="\t", skiprows=1, header=None).dropna()
    assert list(ours.score.start) == list(theirs[1] - 1)
    np.testing.assert_allclose(ours.score.score, theirs[3], atol=1e-3)
    listed = pd.read_csv(oracles / "crane_N2_boundaries.tsv", sep="\t")
    assert list(ours.calls.start) == list(listed.start - 1)


def test_hicrep(data_dir):
    for case, theirs in json.loads((data_dir / "oracles" / "hicrep_scc.json").read_text()).items():
        names, _, radius = case.partition(", h=")
        maps = [hicarn_jax.open_map(real_map(data_dir, name)) for name in names.split(" vs ")]
        first, second = (one.band(next(iter(one.bins.sizes)), 201) for one in maps)
        assert scc(first, second, int(radius)) == pytest.approx(theirs, abs=1e-3)


def test_ssim_and_tile_genomedisco(data_dir):
    theirs = json.loads((data_dir / "oracles" / "hicarn_values.json").read_text())
    with np.load(data_dir / "oracles" / "hicarn_tiles.npz") as file:
        low, high = file["low"][:, 0], file["high"][:, 0]
    assert ssim(low, high).mean() == pytest.approx(theirs["ssim_low_high"], abs=1e-4)
    walks = tile_genomedisco(low, high)
    np.testing.assert_allclose(walks, theirs["tile_genomedisco_low_high"], atol=1e-4)


@pytest.mark.slow
def test_the_outside_scorer(data_dir, enhancer, tmp_path):
    score_files = runpy.run_path(str(data_dir.parent / "tools" / "score.py"))["score_files"]
    deep, shallow = (real_map(data_dir, f"GM12878_chr21.{one}") for one in ("deep", "down16"))
    enhanced = tmp_path / "enhanced.cool"
    hicarn_jax.enhance(shallow, enhanced, model=enhancer, progress=False)
    ours = analysis.evaluate(deep, enhanced, input=shallow).overall.iloc[1]
    theirs = score_files(str(deep), str(shallow), str(enhanced))
    for figure, tolerance in (("psnr", 0.03), ("ssim", 1e-3), ("deviance", 3e-3)):
        assert ours[figure] == pytest.approx(theirs[figure], abs=tolerance)
