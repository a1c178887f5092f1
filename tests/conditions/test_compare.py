import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis_trust import knockout_pair
from benchmarks.common import real_map
from hicarn_jax import open_map
from hicarn_jax.analysis import compare
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.thin import thin
from tests.maps import write_bands

pytestmark = pytest.mark.slow


def test_a_shallower_map_does_not_seem_to_lose_loops(enhancer, tmp_path):
    result = compare(*knockout_pair(tmp_path, (40, 10), 900, False), model=enhancer, splits=4)
    assert result.depths == pytest.approx([40, 10], rel=0.15)
    assert result.matched_depth == pytest.approx(10, rel=0.15)
    assert len(result.loops) > 10
    assert not result.loops.differs.any()
    assert not result.boundaries.differs.any()
    assert abs(result.loops.log2_change.median()) < 0.15


def test_command_finds_lost_loops(hicarn, tmp_path):
    a, b = knockout_pair(tmp_path, (40, 10), 900, True)
    status, output, _ = hicarn("compare", a, b, "--out=out", "--splits=3")
    loops = pd.read_csv("out/loops.tsv", sep="\t")
    changed = pd.read_csv("out/changed_loops.bedpe", sep="\t", header=None)
    assert status == 0
    assert len(changed) == loops.differs.sum() > 0.6 * len(loops)
    assert set(changed[6]) == {"stronger_in_A"}
    assert output.splitlines()[-1].startswith(f"{len(changed)} of {len(loops)} loops")


def test_a_new_boundary_is_found_and_other_coverage_is_not(simulated, enhancer, tmp_path):
    rng = np.random.default_rng(0)
    rates = open_map(simulated.rates).band("chr1", 300).counts / 3
    rows, separation = np.ogrid[:800, :300]
    changed = rates * np.where((rows < 400) & (rows + separation >= 400), 0.4, 1)
    changed *= outer(rng.lognormal(0, 0.2, 800), 300)
    a, b = (
        write_bands(
            tmp_path / f"{name}.cool", {name: Band(rng.poisson(one) * np.float32(1), 10_000)}
        )
        for name, one in (("chr1", rates), ("1", changed))
    )
    boundaries = compare(a, b, model=enhancer).boundaries
    top = boundaries.loc[boundaries.score.abs().idxmax()]
    assert (top.differs, top.stronger_in) == (True, "B")
    assert top.start == pytest.approx(4_000_000, abs=30_000)
    assert boundaries.differs[(boundaries.start - 4_000_000).abs() > 500_000].sum() <= 1


@pytest.mark.parametrize("share", [0.5, 0.75])
def test_splits_of_a_real_map_hardly_differ(data_dir, enhancer, tmp_path, share):
    deep = open_map(real_map("GM12878_chr21")).band("chr21", 300).counts
    part = thin(deep, share, np.random.default_rng(0))
    a = write_bands(tmp_path / "a.cool", {"chr21": Band(part, 10_000)})
    b = write_bands(tmp_path / "b.cool", {"chr21": Band(deep - part, 10_000)})
    result = compare(a, b, model=enhancer)
    assert pd.concat([result.loops.differs, result.boundaries.differs]).mean() <= 0.05
