import gzip

import bioframe
import cooler
import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.analysis import call_loops
from hicarn_jax.common.intervals import read_loops
from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.simulation.chromosome import simulate_chromosome
from tests.loop_maps import DOTS, bins_of, chromosome, dotted, drawn, found, saved


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("loops") / "clean.cool", drawn(dotted()))


def assert_the_dots(calls, dots=DOTS, resolution=10_000):
    assert len(calls) == len(dots)
    assert found(dots, bins_of(calls, resolution), 1).all()


def test_the_file_has_the_documented_columns(hicarn, clean):
    status, output, _ = hicarn("loops", clean, "out.bedpe")
    written = pd.read_csv("out.bedpe", sep="\t")
    assert status == 0
    assert "Wrote 4 loops" in output
    assert list(written.columns) == [
        "#chrom1", *bioframe.SCHEMAS["bedpe"][1:], "z", "q", "reads", "probability"
    ]  # fmt: skip
    assert_the_dots(written)
    assert_the_dots(call_loops(cooler.Cooler(str(clean)), max_distance="400kb").calls, DOTS[[2]])


@pytest.mark.parametrize("value", [1e4, 1e6])
def test_a_hot_pixel_is_no_loop(tmp_path, enhancer, value):
    band = drawn(dotted())
    band.counts[120, 40] = value
    raw = saved(tmp_path / "hot.cool", band)
    hicarn_jax.enhance(raw, tmp_path / "enhanced.hic", model=enhancer, progress=False)
    for path in (raw, tmp_path / "enhanced.hic"):
        assert_the_dots(call_loops(path).calls)


def test_balanced_values_give_the_same_loops(tmp_path):
    factors = outer(np.random.default_rng(0).lognormal(0, 0.2, 300), 214)
    band = Band(drawn(dotted() * factors).counts / np.maximum(factors, 0.1) / 977, 10_000)
    assert_the_dots(call_loops(saved(tmp_path / "balanced.cool", band)).calls)


def test_baits_are_no_loops(tmp_path):
    bait = np.zeros(300)
    bait[np.random.default_rng(2).choice(300, 20, replace=False)] = 1
    pulled = 1 - 0.98 * outer(1 - bait, 214) + outer(bait, 214)
    band = drawn(dotted(depth=30, dots=(), blocks=False) * pulled)
    assert call_loops(saved(tmp_path / "baits.cool", band)).calls.empty


def test_a_captured_region_has_its_loops(tmp_path):
    inside = (np.arange(900) // 300 == 1) * 1.0
    pulled = 0.15 * (1 - 0.997 * outer(1 - inside, 214)) + 0.85 * outer(inside, 214)
    band = drawn(dotted(900, 60, DOTS + 300) * pulled)
    calls = call_loops(saved(tmp_path / "capture.cool", band)).calls
    assert_the_dots(calls, DOTS + 300)


@pytest.mark.parametrize(("resolution", "sigma"), [(1000, 0.9), (5000, 2.2), (25_000, 0.6)])
def test_dots_of_the_size_seen_at_each_resolution(tmp_path, resolution, sigma):
    dots = np.array([(100, 170), (300, 345), (500, 560), (550, 625)])
    band = drawn(dotted(800, 60, dots, sigma=sigma, blocks=False), resolution)
    calls = call_loops(saved(tmp_path / "map.cool", band)).calls
    assert len(calls) == len(dots)
    assert found(dots, bins_of(calls, resolution)).all()


@pytest.mark.slow
def test_broad_dots_in_fine_bins_too_sparse_to_show_them(tmp_path):
    band = drawn(dotted(3000, 1, 10 * DOTS, sigma=10, blocks=False, width=700), 1000)
    assert_the_dots(call_loops(saved(tmp_path / "fine.cool", band), max_distance="550kb").calls)


@pytest.mark.slow
def test_fine_bins_add_no_false_loops(tmp_path):
    truth = simulate_chromosome(3000, np.random.default_rng(0), depth=2, resolution=5000)
    path = saved(tmp_path / "fine.cool", drawn(truth.rates.counts, 5000))
    fine, coarse = (call_loops(path, resolution=size).calls for size in (5000, 10_000))
    assert len(fine) <= 1.1 * len(coarse)
    assert found(truth.loops, bins_of(fine, 5000), 4).mean() > 0.7


def test_an_enhanced_cooler_gives_its_raw_maps_loops(simulated, enhanced):
    pd.testing.assert_frame_equal(call_loops(enhanced).calls, call_loops(simulated.shallow).calls)


@pytest.mark.slow
def test_an_enhanced_map_without_its_reads(simulated, enhancer, tmp_path):
    truth = bins_of(read_loops(simulated.loops).query("chrom1 == 'chr1'"))
    calls = []
    for factor in (1, 100):
        path = tmp_path / f"times{factor}.hic"
        options = {"model": enhancer, "depth_factor": factor, "progress": False}
        hicarn_jax.enhance(simulated.shallow, path, **options)
        calls.append(call_loops(path, chroms="chr1").calls)
    pd.testing.assert_frame_equal(*calls, rtol=0.02, atol=0.01)
    assert found(bins_of(calls[0]), truth).mean() > 0.75
    assert found(truth, bins_of(calls[0])).mean() > 0.75


def test_a_denoised_map_of_unknown_depth_needs_one(tmp_path):
    truth = chromosome(10, 60)[0]
    path = saved(tmp_path / "rates.cool", truth.rates)
    with pytest.raises(hicarn_jax.InputError, match="input_depth"):
        call_loops(path)
    deep, shallow = (bins_of(call_loops(path, input_depth=d).calls) for d in (60, 0.02))
    assert min(found(deep, truth.loops).mean(), found(truth.loops, deep).mean()) > 0.7
    assert len(shallow) < len(deep) / 2


def test_a_blacklist_takes_out_its_loops_alone(clean):
    regions = pd.DataFrame({"chrom": ["1", "2"], "start": 1_595_000, "end": 1_615_000})
    assert_the_dots(call_loops(clean, blacklist=regions).calls, DOTS[[0, 1, 3]])
    assert_the_dots(call_loops(clean, blacklist=regions[:0]).calls)
    with pytest.raises(hicarn_jax.InputError, match="nothing on a chromosome"):
        call_loops(clean, blacklist=regions[1:])


def test_ctcf_share(hicarn, clean):
    calls = call_loops(clean).calls
    peaks = pd.DataFrame(
        {"chrom": "chr1", "start": calls.start1 + 4000, "end": calls.start1 + 4200}
    )
    with gzip.open("peaks.bed.gz", "wt") as file:
        peaks.assign(chrom="1").to_csv(file, sep="\t", header=False, index=False)
    status, output, _ = hicarn("loops", clean, "out.bedpe", "--ctcf=peaks.bed.gz")
    written = pd.read_csv("out.bedpe", sep="\t")
    ends = pd.concat(calls.iloc[:, n : n + 3].set_axis(peaks.columns, axis=1) for n in (0, 3))
    bound = bioframe.count_overlaps(bioframe.expand(ends.reset_index(drop=True), 5000), peaks)
    assert status == 0
    assert [*written.ctcf1, *written.ctcf2] == (bound["count"] > 0).tolist()
    assert f"{(bound['count'] > 0).mean():.1%} of their anchors" in output


@pytest.mark.slow
def test_raos_loops_in_a_thinned_chromosome(data_dir):
    listed = read_loops(data_dir / "hic/lists/GM12878_loops_hg19.bedpe.gz").query(
        "chrom1 == 'chr21'"
    )
    calls = bins_of(call_loops(data_dir / "hic/loops/GM12878_chr21_whole.down4.cool").calls)
    assert found(calls, bins_of(listed)).mean() > 0.5
    assert found(bins_of(listed), calls).mean() > 0.4
