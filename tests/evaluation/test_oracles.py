"""Against the original programs, on real data."""

import pytest

from benchmarks import analysis_loops, analysis_oracles


def figures(part, data_dir, *arguments):
    return [value for _, value in part(data_dir / "oracles", *arguments)]


def test_topdom(data_dir):
    assert figures(analysis_oracles.topdom, data_dir)[0] >= 0.99


def test_crane(data_dir):
    difference, same_boundaries = figures(analysis_oracles.crane, data_dir)
    assert difference < 1e-3
    assert same_boundaries >= 0.95


@pytest.mark.slow
def test_hicrep(data_dir):
    assert figures(analysis_oracles.hicrep, data_dir)[0] < 1e-3


def test_ssim_and_tile_genomedisco(data_dir):
    assert max(figures(analysis_oracles.tiles, data_dir)) < 1e-4


@pytest.mark.slow
def test_the_outside_scorer(data_dir):
    psnr, ssim, deviance = figures(analysis_oracles.scorer, data_dir, (16,))
    assert psnr < 0.03
    assert ssim < 1e-3
    assert deviance < 3e-3


def test_raos_loops(data_dir):
    table = analysis_loops.rao_table().set_index("Region")
    assert table.loc["Pooled", "Recall"] >= 0.7
    assert table.loc["Pooled", "Calls per listed loop"] <= 4
