import types

import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.analysis import call_loops
from tests.loop_maps import bins_of, chromosome, found, peaks_at, saved


@pytest.fixture(scope="module")
def shallow(tmp_path_factory):
    truth, reads = chromosome(40, 0.7)
    path = saved(tmp_path_factory.mktemp("guide") / "map.cool", reads)
    peaks = peaks_at(truth.loops, len(reads))
    return types.SimpleNamespace(
        path=path, loops=truth.loops, peaks=peaks, alone=call_loops(path, ctcf=peaks)
    )


def test_peaks_find_more_loops_and_the_reads_keep_their_own_say(shallow):
    guided = call_loops(shallow.path, tracks={"CTCF": shallow.peaks}, ctcf=shallow.peaks)
    calls, alone = guided.calls, shallow.alone.calls
    assert guided.prior_weight > 0.8
    assert (
        found(shallow.loops, bins_of(calls)).sum()
        > 1.25 * found(shallow.loops, bins_of(alone)).sum()
    )
    assert found(bins_of(calls), shallow.loops).mean() > 0.6
    both = calls.merge(alone, on=["start1", "start2"], suffixes=("", "_alone"))
    assert len(both) > 5
    assert both.probability_from_reads.tolist() == pytest.approx(
        both.probability_alone.tolist(), abs=1e-4
    )
    assert guided.ctcf_share == shallow.alone.ctcf_share < calls[["ctcf1", "ctcf2"]].mean().mean()


@pytest.mark.parametrize(
    ("fault", "cause"), [("shifted", "do not show loops"), ("longer", "past the end")]
)
def test_misplaced_peaks_change_nothing_and_say_so(hicarn, shallow, fault, cause):
    peaks = peaks_at(shallow.loops, 4000 if fault == "shifted" else 5000, shift=1_400_000)
    peaks.to_csv("peaks.bed", sep="\t", index=False)
    status, output, errors = hicarn("loops", shallow.path, "out.bedpe", "--tracks=CTCF=peaks.bed")
    assert status == 0
    assert cause in errors
    assert "0.00" in output
    assert (
        bins_of(pd.read_csv("out.bedpe", sep="\t")).tolist()
        == bins_of(shallow.alone.calls).tolist()
    )


def test_peaks_put_no_loops_at_the_corners_of_a_map_that_has_none(tmp_path, caplog):
    truth, reads = chromosome(40, 2, loops_per_mb=0)
    peaks = peaks_at(truth.domains[:, 0], len(reads))
    loops = call_loops(saved(tmp_path / "map.cool", reads), tracks={"CTCF": peaks})
    assert (len(loops.calls), loops.prior_weight) == (0, 0)
    assert "cohesin" in caplog.text


def test_loops_with_no_peaks_are_still_found(tmp_path):
    truth, reads = chromosome(30, 30)
    bare = truth.loops[::8]
    peaks = peaks_at(
        truth.loops[~found(truth.loops.reshape(-1, 1), bare.reshape(-1, 1)).reshape(-1, 2)], 3000
    )
    loops = call_loops(saved(tmp_path / "map.cool", reads), tracks={"CTCF": peaks})
    assert loops.prior_weight > 0.5
    assert found(bare, bins_of(loops.calls)).mean() > 0.7


def test_bad_tracks_are_refused(shallow):
    with pytest.raises(hicarn_jax.InputError, match="Did you mean CTCF"):
        call_loops(shallow.path, tracks={"CTFC": shallow.peaks})
    with pytest.raises(hicarn_jax.InputError, match="needs"):
        call_loops(shallow.path, motifs=shallow.peaks)
