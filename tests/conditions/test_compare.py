import json
import shutil
import subprocess
import sys

import cooler
import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax import InputError
from hicarn_jax.analysis import call_tads, compare
from hicarn_jax.callers.loops.field import near
from hicarn_jax.common.intervals import read_loops
from hicarn_jax.contacts.band import to_pixels
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.hidden_reads import split_reads
from hicarn_jax.io.write import create_map
from tests.conditions.studies import DOMAIN, LENGTH, LOOPS, SIZE, bedpe, library, rates
from tests.maps import load_cool, save_cool

LOST = np.arange(len(LOOPS)) % 2 == 0
EDGES = np.arange(DOMAIN, LENGTH, DOMAIN) * SIZE


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    """The knockout is shallower. It lacks every other loop, and the fourth boundary."""
    folder = tmp_path_factory.mktemp("study")
    knockout = rates(10, dots=np.where(LOST, 1, 3), insulation=np.where(EDGES[3] == EDGES, 1, 2))
    truths = {"wt_1": rates(40), "wt_2": rates(8), "wt_3": rates(15)}
    truths |= {"ko_1": knockout, "ko_2": knockout}
    return {
        name: library(folder / f"{name}.cool", rate, seed)
        for seed, (name, rate) in enumerate(truths.items())
    }


@pytest.fixture(scope="module")
def pair(maps):
    return compare(maps["wt_1"], maps["ko_1"])


def differing(result):
    return int(result.loops.differs.sum() + result.boundaries.differs.sum())


def test_the_lost_features_are_found(pair):
    loops, boundaries = pair.changed("loops"), pair.changed("boundaries")
    distances = abs(loops.start1.to_numpy()[:, None] / SIZE - LOOPS[LOST, 0])
    assert (distances.min(axis=0) <= 2).sum() >= 8
    assert (distances.min(axis=1) > 2).sum() <= 1
    assert set(loops.stronger_in) == {"A"}
    assert list(boundaries.start) == pytest.approx([EDGES[3]], abs=3 * SIZE)
    assert (boundaries.a.item(), boundaries.b.item()) == pytest.approx((1, 0), abs=0.25)
    assert pair.depths[0] / pair.matched_depth == pytest.approx(4, rel=0.15)


def test_the_other_order_is_a_mirror(maps, pair):
    other = compare(maps["ko_1"], maps["wt_1"])
    for kind in ("loops", "boundaries"):
        one, mirrored = (
            getattr(pair, kind),
            getattr(other, kind).rename(columns={"a": "b", "b": "a"}),
        )
        mirrored[["log2_change", "score"]] *= -1
        mirrored["stronger_in"] = mirrored.stronger_in.map({"A": "B", "B": "A"})
        pd.testing.assert_frame_equal(one, mirrored[one.columns], rtol=1e-9)
    np.testing.assert_allclose(pair.overall.low, -other.overall.high)


def test_depth_coverage_and_names_make_no_difference(maps, tmp_path):
    result = compare(maps["wt_1"], library(tmp_path / "x.cool", rates(3), 9, chrom="1"))
    assert len(result.loops) >= 15
    assert not differing(result)
    assert ((result.overall.low < 0) & (result.overall.high > 0)).all()


def test_duplicates_and_hot_pixels_make_no_difference(maps, tmp_path):
    counts = load_cool(library(tmp_path / "x.cool", rates(20), 9, copies=4))
    counts[200, 240] = 100_000
    result = compare(
        maps["wt_3"], save_cool(tmp_path / "hot.cool", counts, {"chr1": LENGTH * SIZE})
    )
    assert list(result.libraries.scatter) == pytest.approx([1, 4], rel=0.2)
    assert not differing(result)


@pytest.mark.parametrize(("contrast", "weaker"), [(0.87, 0), (0.4, len(EDGES))])
def test_a_loss_everywhere_shows_and_a_batch_effect_does_not(tmp_path, contrast, weaker):
    result = compare(
        library(tmp_path / "a.cool", rates(300), 0),
        library(tmp_path / "b.cool", rates(300, insulation=2**contrast), 1),
    )
    assert list(result.changed("boundaries").stronger_in) == ["A"] * weaker
    insulation = result.overall.set_index("measure").loc["insulation"]
    assert insulation.log2_change == pytest.approx(contrast - 1, rel=0.2)
    assert (insulation.high < 0) == bool(weaker)


def test_a_flatter_decay_is_reported_and_changes_no_feature(maps, tmp_path):
    separation = abs(np.subtract.outer(*[np.arange(LENGTH)] * 2))
    usual, flatter = rates(20), rates(20) * (separation / 10) ** 0.4
    result = compare(maps["wt_3"], library(tmp_path / "x.cool", flatter, 9), max_distance="1M")
    far, close = (separation >= 50) & (separation < 100), (separation >= 2) & (separation < 100)
    a, b = (one[far].sum() / one[close].sum() for one in (usual, flatter))
    decay = result.overall.iloc[-1]
    assert decay.log2_change == pytest.approx(np.log2(b / a), abs=0.05)
    assert decay.low > 0
    assert not differing(result)


def test_what_replicates_disagree_on_is_no_difference(tmp_path):
    rng = np.random.default_rng(0)
    paths = [
        library(tmp_path / f"{n}.cool", rates(100, dots=rng.lognormal(1.2, 0.4, len(LOOPS))), n)
        for n in range(4)
    ]
    assert compare(paths[0], paths[2], loops=bedpe(LOOPS)).loops.differs.sum() >= 8
    assert compare(paths[:2], paths[2:], loops=bedpe(LOOPS)).loops.differs.sum() <= 1


def test_a_mislabelled_library_is_named(maps, caplog):
    result = compare([maps["wt_1"], maps["wt_2"], maps["ko_2"]], [maps["ko_1"]])
    assert list(result.libraries.library[result.libraries.outlier]) == ["ko_2.cool"]
    assert "ko_2.cool is an outlier" in caplog.text


def test_own_lists_keep_their_places_and_only_true_boundaries_change(maps, tmp_path):
    """Mid-domain positions beside a lost boundary change too, but are boundaries in neither."""
    starts = np.array([EDGES[5], EDGES[3] - 20 * SIZE, EDGES[3]]) + 1234
    listed = pd.DataFrame({"chrom": "1", "start": starts, "end": starts + 500})
    sides = [cooler.Cooler(str(maps[name])) for name in ("wt_1", "ko_1")]
    result = compare(*sides, loops=bedpe(LOOPS[::-1]), boundaries=listed)
    assert list(result.boundaries.start) == list(starts)
    assert result.boundaries.q[1] < 0.1
    assert list(result.boundaries.differs) == [False, False, True]
    assert (result.loops.differs != LOST[::-1]).sum() <= 1


def test_a_blacklist_leaves_its_features_out(maps, pair):
    blacklist = pd.DataFrame({"chrom": ["chr1"], "start": [0], "end": [3_000_000]})
    result = compare(maps["wt_1"], maps["ko_1"], blacklist=blacklist)
    assert pair.loops.start1.min() < 3e6 <= result.loops.start1.min()
    assert pair.boundaries.start.min() < 3e6 <= result.boundaries.start.min()


def test_boundaries_are_those_of_tads(maps, tmp_path):
    counts = load_cool(maps["wt_3"]) + load_cool(maps["ko_1"])
    pooled = save_cool(tmp_path / "pooled.cool", counts, {"chr1": LENGTH * SIZE})
    called = call_tads(pooled, method="insulation", window="200kb").calls
    assert list(compare(maps["wt_3"], maps["ko_1"]).boundaries.start) == list(called.start)


@pytest.mark.slow
def test_command_with_replicates(hicarn, maps, tmp_path):
    sides = (",".join(str(maps[name]) for name in maps if side in name) for side in ("wt", "ko"))
    status, output, _ = hicarn(
        "compare", *sides, "--labels=Wild type,<KO>", "--out=out", "--save_maps"
    )
    loops = pd.read_csv("out/loops.tsv", sep="\t")
    changed = pd.read_csv("out/changed_loops.bedpe", sep="\t", header=None)
    assert status == 0
    assert len(changed) == loops.differs.sum() >= 8
    assert set(changed[6]) == {"stronger_in_Wild_type"}
    assert output.startswith("Loop enrichment is lower in <KO>")
    assert output.splitlines()[-1].startswith(f"{len(changed)} of {len(loops)} loops")
    for name in ("loops", "boundaries", "overall", "decay", "libraries"):
        assert "Wild type" in (tmp_path / "out" / f"{name}.tsv").read_text()
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.index("Overall changes") < page.index("SCC") < page.index("Stronger in &lt;KO&gt;")
    record = json.loads((tmp_path / "out" / "compare.json").read_text())
    assert not any(row["outlier"] for row in record["libraries"])
    for side in "AB":
        depth = hicarn_jax.open_map(f"out/{side}.enhanced.cool").enhancement.input_depth
        assert depth == pytest.approx(record["matched_depth"], rel=0.05)


@pytest.mark.slow
def test_maps_without_features_give_a_report_and_load_no_jax(tmp_path):
    flat = rates(3, dots=1, insulation=1)[:150, :150]
    a, b = (str(library(tmp_path / f"{seed}.cool", flat, seed)) for seed in (0, 1))
    code = (
        "import sys; from hicarn_jax.analysis import compare; "
        "print(compare(*sys.argv[1:]).verdict, 'jax' in sys.modules)"
    )
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code, a, b, tmp_path / "out"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.startswith("0 of 0 loops")
    assert printed.endswith("False\n")


def test_refused(maps, tmp_path):
    wt, counts = maps["wt_1"], load_cool(maps["wt_2"])
    others = {
        "given twice": [maps["ko_1"], wt],
        "twice .*copy": shutil.copy(wt, tmp_path / "copy.cool"),
        "different sizes": save_cool(
            tmp_path / "20.cool", counts, {"chr1": LENGTH * 20_000}, 20_000
        ),
        "one assembly": save_cool(tmp_path / "short.cool", counts[:99, :99], {"chr1": 99 * SIZE}),
        "needs a map": [],
    }
    for words, other in others.items():
        with pytest.raises(InputError, match=words):
            compare(wt, other, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_tracks_find_more_listed_loops_and_no_differences(data_dir, tmp_path):
    source = data_dir / "hic" / "loops" / "GM12878_chr21_whole.down4.cool"
    band = hicarn_jax.open_map(source).band("chr21", 220)
    halves = split_reads(band, 0.5, np.random.default_rng(0))
    a, b = (tmp_path / f"{side}.cool" for side in "ab")
    for path, half in zip((a, b), halves, strict=True):
        with create_map(path, Bins({"chr21": 48_129_895}, SIZE)) as writer:
            writer.write([to_pixels(half.counts)], np.int32)
    tracks = {"CTCF": next((data_dir / "epigenome" / "GM12878").glob("**/CTCF*"))}
    listed = read_loops(data_dir / "hic" / "lists" / "GM12878_loops_hg19.bedpe.gz")
    listed = listed[listed.chrom1.isin(["21", "chr21"])][["start1", "start2"]].to_numpy()
    alone, guided = compare(a, b), compare(a, b, tracks=tracks)
    found = [near(listed, one.loops[["start1", "start2"]], 25_000).sum() for one in (alone, guided)]
    assert found[1] > found[0]
    assert differing(guided) <= 1


@pytest.mark.slow
def test_real_replicates_and_a_real_knockdown(data_dir):
    replicates = compare(*sorted((data_dir / "hic" / "replicates").glob("H1_*")))
    assert differing(replicates) <= 0.02 * (len(replicates.loops) + len(replicates.boundaries))
    folder = data_dir / "hic" / "conditions"
    result = compare(*(sorted(folder.glob(f"mESC_*_{side}_*")) for side in ("Ctrl", "Auxin")))
    assert result.summary.stronger_in_A[1] >= 0.4 * len(result.boundaries)
