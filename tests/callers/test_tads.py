import shutil

import cooler
import numpy as np
import pandas as pd
import pytest

from hicarn_jax import open_map
from hicarn_jax.analysis import call_tads
from hicarn_jax.callers.domains.insulation import insulation_score
from hicarn_jax.callers.domains.topdom import concordance
from hicarn_jax.callers.loops.field import near
from hicarn_jax.contacts.band import Band, outer
from tests.maps import write_bands

EDGES = np.array([0, 40, 95, 130, 200, 260])


def blocks(coverage=1.0):
    """Five domains on a power law."""
    owner, bins = np.searchsorted(EDGES, np.arange(260), "right"), np.arange(260)
    rates = 3000 / (1 + abs(bins[:, None] - bins)) * np.where(owner[:, None] == owner, 3, 1)
    reads = np.random.default_rng(0).poisson(rates * np.outer(*[coverage * np.ones(260)] * 2))
    return Band.from_square(reads, 10_000, 200)


def test_both_methods_find_planted_domains(tmp_path):
    path = write_bands(tmp_path / "map.cool", {"I": blocks()})
    domains = call_tads(path).calls
    assert near(EDGES[:, None], np.unique(domains[["start", "end"]])[:, None] / 1e4, 0).all()
    assert (domains.start[1:].to_numpy() == domains.end[:-1]).all()
    boundaries = call_tads(path, method="insulation", window=200_000, min_strength=0.5).calls
    np.testing.assert_allclose(boundaries.start / 1e4, EDGES[1:-1], atol=1)


def test_a_dip_in_coverage_is_a_boundary_only_without_balancing(tmp_path):
    coverage = 1 - 0.6 * np.exp(-((np.arange(260) - 165) ** 2) / 50)
    path = write_bands(tmp_path / "map.cool", {"I": blocks(coverage)})
    options = {"method": "insulation", "window": 100_000, "min_strength": 0.5}
    for balance in (True, False):
        starts = call_tads(path, balance=balance, **options).calls.start / 1e4
        assert starts.between(160, 170).any() != balance


def test_a_files_own_weights_are_used(simulated, tmp_path):
    path = shutil.copy(simulated.deep, tmp_path / "balanced.cool")
    cooler.balance_cooler(cooler.Cooler(str(path)), store=True)
    matrix = cooler.Cooler(str(path)).matrix().fetch("chr2")
    score = call_tads(path, method="insulation", window=100_000, chroms="2").score
    at = score.start.to_numpy() // 10_000
    means = np.array([np.nanmean(matrix[i - 10 : i, i + 1 : i + 11]) for i in at])
    np.testing.assert_allclose(score.score, np.log2(means / means.mean()), atol=1e-4)


def test_no_insulation_score_at_the_ends_or_across_a_gap():
    mappable = (np.arange(260) < 100) | (np.arange(260) >= 130)
    score = insulation_score(Band(blocks().counts * outer(mappable, 200), 10_000), 10)
    unscored = [*range(10), *range(95, 135), *range(250, 260)]
    assert np.flatnonzero(np.isnan(score)).tolist() == unscored


def test_concordance_by_hand():
    assert concordance(EDGES, EDGES) == pytest.approx(1)
    assert concordance(np.array([0, 9]), np.array([0, 9])) == 1
    assert concordance(np.array([0, 9]), np.array([0, 3, 9])) == pytest.approx(0)
    # Overlaps of 4, 2 and 4, between parts of 4 and 6, and of 6 and 4.
    wanted = 16 / 24 + 4 / 36 + 16 / 24 - 1
    assert concordance(np.array([0, 4, 10]), np.array([0, 6, 10])) == pytest.approx(wanted)


def test_command_with_scaffolds_and_an_empty_chromosome(hicarn, tmp_path):
    tiny, empty = blocks().crop(0, 5), Band(np.zeros((300, 200), np.float32), 10_000)
    bands = {"empty": empty, "2L": blocks(), **{f"scaffold{n}": tiny for n in range(300)}}
    path = write_bands(tmp_path / "map.cool", bands)
    status, _, errors = hicarn("tads", path, "out.bed", "--method=insulation", "--window=200000")
    assert (status, len(errors.splitlines())) == (0, 1)
    assert "293 more" in errors
    written = pd.read_csv("out.bed", sep="\t", header=None)
    assert set(written[0]) == {"2L"}
    assert (written[4] >= 0.1).all()
    assert len(pd.read_csv("out.bedGraph", sep="\t", header=None)) == 260 - 2 * 20


def test_scale_does_not_matter(simulated, tmp_path):
    band = open_map(simulated.rates).band("chr1", 200)
    calls = [
        call_tads(
            write_bands(tmp_path / "map.cool", {"1": Band(band.counts * scale, 10_000)})
        ).calls
        for scale in (1, 2.0**-14)
    ]
    pd.testing.assert_frame_equal(*calls)


@pytest.mark.parametrize("form", [iter, np.array])
def test_chromosomes_may_come_in_any_iterable(simulated, form):
    assert set(call_tads(simulated.deep, chroms=form(["chr2", "2"])).calls.chrom) == {"chr2"}
