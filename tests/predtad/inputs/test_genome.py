import numpy as np
import pandas as pd
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.ranges import nearest
from hicarn_jax.common.tracks.builds import build_sizes
from hicarn_jax.common.tracks.files import TrackFile
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.genome import BIN
from predtad.inputs.liftover import read_chain


def test_coverage_equals_counting_base_pairs(small, bed):
    rng = np.random.default_rng(0)
    start = rng.integers(9_700_000, 10_000_000, 40)
    frame = bed([("chr2", a, a + rng.integers(1, 45_000)) for a in start])
    weights, line = rng.random(40), np.zeros(10_000_000)
    for row, weight in zip(frame.itertuples(), weights, strict=True):
        line[row.start : row.end] += weight
    coverage = small.coverage(frame, weights)
    np.testing.assert_allclose(
        coverage[small.spans["chr2"]], line.reshape(-1, BIN).mean(1), atol=1e-8
    )
    assert not coverage[~small.on(["chr2"])].any()


def test_nearest_equals_trying_every_pair(bed):
    rng = np.random.default_rng(1)
    here, there = (rng.integers(0, 10**6, 30) for _ in range(2))
    frame = bed([("chr1", x, x) for x in here] + [("chr2", 5, 5)])
    which, distance = nearest(frame, bed([("chr1", x, x) for x in there]))
    np.testing.assert_array_equal(distance[:-1], abs(here[:, None] - there).min(axis=1))
    assert (which[-1], distance[-1]) == (-1, np.inf)


@pytest.mark.parametrize(
    ("name", "length"),
    [("hg19", 249250621), ("GRCh38", 248956422), ("mm10", 195471971), ("mm39", 195154279)],
)
def test_builds_by_name(name, length):
    genome = predtad.load_genome(name)
    assert genome.sizes["chr1"] == length
    assert genome.in_gaps("centromere")[genome.spans["chr1"]].sum() >= 300


@pytest.mark.parametrize(
    ("real", "claimed"),
    [("hg38", "hg19"), ("hg19", "hg38"), ("mm10", "mm39"), ("mm39", "mm10"), ("mm10", "hg38")],
)
def test_rows_of_another_build_are_refused_by_name(real, claimed, bed):
    rows = [
        (c, x, x + 200) for c, n in build_sizes(real).items() for x in range(0, n - 200, 70_000)
    ]
    assert len(place(bed(rows), predtad.load_genome(real), "peaks")) == len(rows)
    with pytest.raises(InputError, match=f"looks like {real}, not {claimed}"):
        place(bed(rows), predtad.load_genome(claimed), "peaks")


def test_peaks_in_assembly_gaps_are_refused(bed):
    genome = predtad.load_genome({"a": 10**7}, bed([("a", 2 * 10**6, 3 * 10**6)]))
    with pytest.raises(InputError, match="assembly gaps"):
        predtad.load_sample(
            genome, {"CTCF": bed([("a", x, x + 9) for x in range(0, 10**7, 50_000)])}
        )


def test_chromosomes_take_the_genomes_spelling(small, bed, caplog):
    placed = place(bed([("1", 0, 5), ("CHR2", 0, 5), ("chrUn_x", 0, 5)]), small, "peaks")
    assert list(placed.chrom) == ["chr1", "chr2"]
    assert "dropped 1 of 3" in caplog.text
    with pytest.raises(InputError, match="no chromosome of"):
        place(bed([("scaffold_1", 0, 5)]), small, "peaks")


def test_a_chain_lifts_across_gaps_and_strands(tmp_path, small, bed):
    (tmp_path / "a.chain").write_text(
        "chain 9 old 900000 + 100 2150 chr1 20005000 + 5000 7020 1\n1000\t50\t20\n1000\n\n"
        "chain 9 old 900000 + 10000 11000 chr2 10000000 - 300 1300 2\n1000\n"
    )
    rows = [("old", 110, 120, 2), ("old", 1200, 1210, 2), ("old", 1110, 1120, 2)]
    peaks = bed([*rows, ("old", 10000, 10010, 2)], "summit")
    lifted = read_chain(tmp_path / "a.chain").lift(peaks, small, "peaks")
    expected = [("chr1", 5010, 5020, 2), ("chr1", 6070, 6080, 2), ("chr2", 9999690, 9999700, 7)]
    assert list(lifted.itertuples(index=False, name=None)) == expected
    # Between this peak's start and its summit, 50 bases become 20.
    across = bed([("old", 1000, 1300, 200), ("old", 1000, 1300, 120)], "summit")
    assert list(read_chain(tmp_path / "a.chain").lift(across, small, "peaks").summit) == [170, -1]
    sample = predtad.load_sample(small, [TrackFile("CTCF", peaks)], chain=tmp_path / "a.chain")
    assert list(sample.tracks["CTCF"].rows.start) == [5010, 6070, 9999690]
    with pytest.raises(InputError, match="not of hg19"):
        read_chain(tmp_path / "a.chain").lift(peaks, predtad.load_genome("hg19"), "peaks")


def test_a_genome_past_the_limit_or_unknown_is_refused():
    with pytest.raises(InputError, match="limit of 50 Gb"):
        predtad.load_genome(pd.DataFrame({"chrom": ["a"], "size": [10**12]}))
    with pytest.raises(InputError, match="hg19, hg38, mm10, mm39"):
        predtad.load_genome("hg37")
