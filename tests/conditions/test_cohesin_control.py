"""The HiCARN paper's control: enhancement must not put back what cohesin's loss removed."""

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.analysis import call_tads, pileup


@pytest.mark.slow
def test_enhanced_maps_recover_as_the_deep_ones_do(data_dir, enhancer, tmp_path):
    names = [
        "auxin_withdrawn_20min",
        "auxin_withdrawn_60min",
        "auxin_withdrawn_180min",
        "untreated",
    ]
    deep = [data_dir / "hic" / "conditions" / f"HCT116_{name}_chr21_50kb.cool" for name in names]
    enhanced = [tmp_path / f"{name}.cool" for name in names]
    for source, target in zip(deep, enhanced, strict=True):
        hicarn_jax.downsample(source, tmp_path / "shallow.cool", ratio=16)
        hicarn_jax.enhance(tmp_path / "shallow.cool", target, model=enhancer, progress=False)
    boundaries = call_tads(deep[-1], method="insulation", window="200kb")
    truth, ours = (
        pileup(one, boundaries=boundaries).summary.enrichment for one in (deep, enhanced)
    )
    assert ours.is_monotonic_increasing
    np.testing.assert_allclose(ours, truth, atol=0.1)
    assert ours[0] < truth[0] + 0.02
