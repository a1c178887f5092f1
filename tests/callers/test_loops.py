import gzip

import bioframe
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hicarn_jax
from benchmarks.analysis_loops import called
from hicarn_jax.analysis import call_loops
from hicarn_jax.analysis.marks import read_loops
from hicarn_jax.callers.loops import field as loop_caller
from hicarn_jax.callers.loops.field import LoopField, near, q_values
from hicarn_jax.contacts import windows
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import balanced
from hicarn_jax.simulation.chromosome import simulate_chromosome
from tests.maps import write_bands


def precision_and_recall(calls, simulated):
    truth = read_loops(simulated.loops, "chr1") // 10_000
    found = calls[calls.chrom1 == "chr1"][["start1", "start2"]].to_numpy() // 10_000
    return near(found, truth).mean(), near(truth, found).mean()


def test_finds_simulated_loops_raw_balanced_and_enhanced(simulated, enhanced, tmp_path):
    band = balanced(hicarn_jax.open_map(simulated.deep).band("chr1", 300))
    rescaled = write_bands(tmp_path / "map.cool", {"chr1": Band(band.counts / 977, 10_000)})
    for path in (simulated.deep, rescaled, enhanced):
        precision, recall = precision_and_recall(call_loops(path).calls, simulated)
        assert precision > 0.65
        assert recall > 0.6


def test_depth_factor_adds_no_evidence(simulated, enhanced, enhancer, tmp_path):
    path = tmp_path / "times100.cool"
    hicarn_jax.enhance(simulated.shallow, path, model=enhancer, depth_factor=100, progress=False)
    pd.testing.assert_frame_equal(call_loops(path).calls, call_loops(enhanced).calls, rtol=1e-2)


@pytest.mark.slow
@pytest.mark.parametrize("depth", [2, 30])
def test_enhancement_invents_no_loops(enhancer, depth):
    truth, _, found = called(enhancer, depth, 100, 0)
    assert len(truth) == 0
    assert len(found) <= 1


def test_duplicated_reads_are_not_loops():
    rng = np.random.default_rng(1)
    rates = simulate_chromosome(2000, rng, depth=1, loops_per_mb=0).rates.counts[:, :214]
    assert len(LoopField(Band(3 * rng.poisson(rates).astype(np.float32), 10_000)).find(200)) <= 1


def test_calls_do_not_depend_on_the_blocks(simulated, monkeypatch):
    whole = call_loops(simulated.deep).calls
    monkeypatch.setattr(windows, "_BLOCK_PIXELS", 1)
    monkeypatch.setattr(loop_caller, "_PATCH_PIXELS", 5000)
    pd.testing.assert_frame_equal(call_loops(simulated.deep).calls, whole, rtol=1e-4)


def test_z_of_one_pixel_is_the_root_of_its_deviance():
    reads, rates = np.array([3.0, 150.0, 2.0]), np.array([0.01, 100.0, 9.0])
    wanted = np.sqrt(2 * (reads * np.log(reads / rates) - reads + rates)) * [1, 1, -1]
    np.testing.assert_allclose(loop_caller._poisson_z(reads, rates[:, None], np.ones(1)), wanted)


def test_q_values_are_benjamini_and_hochbergs():
    p = np.sort(np.random.default_rng(0).random(40) ** 3)
    np.testing.assert_allclose(q_values(p * 40), stats.false_discovery_control(p))


def test_a_denoised_map_of_unknown_depth_needs_one(simulated):
    with pytest.raises(hicarn_jax.InputError, match="input_depth"):
        call_loops(simulated.rates)
    deep, shallow = (call_loops(simulated.rates, input_depth=d).calls for d in (60, 0.05))
    assert min(precision_and_recall(deep, simulated)) > 0.7
    assert len(shallow) < len(deep) / 4


def test_ctcf_share(hicarn, simulated):
    calls = call_loops(simulated.deep).calls
    own = calls[calls.chrom1 == "chr1"]
    peaks = pd.DataFrame({"chrom": "chr1", "start": own.start1 + 4000, "end": own.start1 + 4200})
    with gzip.open("peaks.bed.gz", "wt") as file:
        peaks.assign(chrom="1").to_csv(file, sep="\t", header=False, index=False)
    status, output, _ = hicarn("loops", simulated.deep, "out.bedpe", "--ctcf=peaks.bed.gz")
    written = pd.read_csv("out.bedpe", sep="\t")
    ends = pd.concat(calls.iloc[:, n : n + 3].set_axis(peaks.columns, axis=1) for n in (0, 3))
    bound = bioframe.count_overlaps(bioframe.expand(ends.reset_index(drop=True), 5000), peaks)
    assert status == 0
    assert [*written.ctcf1, *written.ctcf2] == (bound["count"] > 0).tolist()
    assert f"{(bound['count'] > 0).mean():.1%} of their anchors" in output
