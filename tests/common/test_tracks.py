import numpy as np
import pandas as pd
import pytest

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.tracks.files import replicates_of
from hicarn_jax.common.tracks.placing import MisplacedError
from hicarn_jax.common.tracks.reading import read_sites

SIZES = {"chr1": 100_000_000, "chr2": 100_000_000, "chr3": 900_000_000}


def peaks_at(summits, width=300):
    parts = [
        pd.DataFrame({"chrom": chrom, "start": at - width // 2, "end": at + width // 2})
        for chrom, at in summits.items()
    ]
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(signal=np.random.default_rng(1).random(len(frame)))


@pytest.fixture(scope="module")
def summits():
    rng = np.random.default_rng(0)
    return {c: np.sort(rng.integers(10**4, n - 10**5, n // 70_000)) for c, n in SIZES.items()}


@pytest.fixture(scope="module")
def motifs(summits):
    """At every second summit, and at many other places."""
    rng = np.random.default_rng(2)
    at = {
        c: np.r_[summits[c][::2], rng.integers(20, n - 20, n // 20_000)] for c, n in SIZES.items()
    }
    return peaks_at(at, 20).assign(strand="-")


def test_words_and_mappings_name_the_same_files(tmp_path):
    a, b = tmp_path / "a.bed", tmp_path / "rad21.x,y.bed"
    a.touch(), b.touch()
    for tracks in ([f"ctcf={a},CTCF-human={a}", str(b)], {"CTCF": [a, a], "Rad21": b}):
        files = replicates_of(tracks)
        assert {name: [f.paths[0] for f in own] for name, own in files.items()} == {
            "CTCF": [a, a],
            "RAD21": [b],
        }


@pytest.mark.parametrize("name", ["CTFC", "GM12878_CTCF_rep1"])
def test_an_unknown_name_gets_the_nearest(summits, name):
    with pytest.raises(InputError, match=r"Did you mean CTCF\? Give tracks as NAME=FILE"):
        read_sites({name: peaks_at(summits)}, SIZES)


def test_sites_take_the_strands_of_their_motifs(summits, motifs):
    sites = read_sites({"CTCF": peaks_at(summits)}, {"1": SIZES["chr1"]}, motifs=motifs)["CTCF"]
    planted = sites.summit.isin(summits["chr1"][::2])
    assert set(sites.chrom) == {"1"}
    assert set(sites.strand[planted]) == {"-"}
    assert (sites.strand[~planted] == ".").mean() > 0.95


@pytest.mark.parametrize("shifted", [list(SIZES), ["chr2"]])
def test_peaks_that_are_not_at_the_motifs_are_misplaced(summits, motifs, shifted):
    moved = {chrom: at + 7000 * (chrom in shifted) for chrom, at in summits.items()}
    where = ":" if len(shifted) > 1 else " on much of chr2:"
    with pytest.raises(MisplacedError, match=f"not at the `motifs`{where}"):
        read_sites({"CTCF": peaks_at(moved)}, SIZES, motifs=motifs)


def test_a_histone_mark_is_not_taken_for_ctcf_nor_ctcf_for_one(summits):
    runs = {chrom: (at[::3, None] + [0, 600, 1500]).ravel() for chrom, at in summits.items()}
    for mark in (peaks_at(runs), peaks_at(summits, 5000)):
        assert len(read_sites({"H3K27ac": mark}, SIZES, known=["H3K27ac"])["H3K27ac"]) > 10_000
        with pytest.raises(InputError, match="is not CTCF") as caught:
            read_sites({"CTCF": mark}, SIZES)
        assert not isinstance(caught.value, MisplacedError)
    with pytest.raises(InputError, match="is not H3K27ac"):
        read_sites({"H3K27ac": peaks_at(summits)}, SIZES, known=["H3K27ac"])
