import numpy as np
import pandas as pd
import pybigtools
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.tracks.files import track_name
from predtad.inputs.labels import label_bins
from predtad.inputs.track_files import gather_tracks


@pytest.mark.parametrize(
    ("given", "name"),
    [("CTCF-human", "CTCF"), (" ctcf ", "CTCF"), ("H3K27AC-mouse", "H3K27ac"), ("Pol2", "POLR2A")],
)
def test_track_names(given, name):
    assert track_name(given) == name


def test_a_sheet_and_words_name_the_same_files(study, tmp_path):
    a, b = study / "normal.CTCF.narrowPeak", study / "tumour.CTCF.narrowPeak"
    (tmp_path / "s.csv").write_text(
        f"Sample;Target;File\nx;CTCF-human;{a}\nX;ctcf;{b}\ny;CTCF;{a}\n"
    )
    for files in (
        gather_tracks(sheet=tmp_path / "s.csv", sample="x"),
        gather_tracks([f"CTCF={a}", f"ctcf={b}"]),
    ):
        assert [(file.track, file.paths) for file in files] == [("CTCF", [a]), ("CTCF", [b])]
    with pytest.raises(InputError, match=r"several samples\. Name one of x, y"):
        gather_tracks(sheet=tmp_path / "s.csv")


def test_replicates_pool_by_rank(small, bed):
    first = bed([("chr1", 100, 200, 1.0), ("chr1", 900, 950, 2.0)], "signal")
    second = bed([("chr1", 150, 260, 5000.0), ("chr2", 10, 20, 70.0)], "signal")
    sites = predtad.load_sample(small, {"CTCF": [first, second]}).tracks["CTCF"].sites
    assert list(zip(sites.start, sites.end, sites.strength, strict=True)) == [
        (100, 260, (0.5 + 1) / 2),
        (900, 950, 1 / 2),
        (10, 20, 0.5 / 2),
    ]


def test_bigwig_and_bedgraph_give_each_bins_mean(small, tmp_path):
    rows = [("chr1", 0, 5000, 2.0), ("chr1", 5000, 12_500, 4.0), ("chr2", 20_000, 21_000, 10.0)]
    pybigtools.open(str(tmp_path / "a.bw"), "w").write(small.sizes, iter(rows))
    pd.DataFrame(rows).to_csv(tmp_path / "a.bedGraph", sep="\t", header=False, index=False)
    expected = np.zeros(small.n_bins)
    expected[[0, 1, 2002]] = 3, 1, 1
    for name in ("a.bw", "a.bedGraph"):
        track = predtad.load_sample(small, {"CTCF": tmp_path / name}).tracks["CTCF"]
        np.testing.assert_allclose(track.means, expected)
    with pytest.raises(InputError, match="not of hg19"):
        predtad.load_sample(predtad.load_genome("hg19"), {"CTCF": tmp_path / "a.bw"})
    (tmp_path / "cut.bw").write_bytes((tmp_path / "a.bw").read_bytes()[:40])
    with pytest.raises(InputError, match="not a whole bigWig"):
        predtad.load_sample(small, {"CTCF": tmp_path / "cut.bw"})


def bed_methyl(*rows, more=""):
    line = "chr1\t{0}\t{0}\t{1}\t{2}\t+\t{0}\t{0}\t255,0,0\t{2}\t{3}" + more + "\n"
    return "".join(line.format(*row) for row in rows)


MODKIT = bed_methyl((5, "m", 30, 20.0), (5, "h", 30, 3.3), (70, "m", 5, 60.0), more="\t3\t2")


def test_a_bed_methyl_is_in_percent_however_low(small, tmp_path):
    (tmp_path / "m.bed").write_text(bed_methyl((5, ".", 200, 1)))
    track = predtad.load_sample(small, {"methylation": tmp_path / "m.bed"}).tracks["methylation"]
    assert track.totals[0] == pytest.approx(0.01)


@pytest.mark.parametrize(
    "text",
    [
        "chrom\tpos\tprobe\tbeta\nchr1\t5\tcg1\t0.2\nchr1\t70\tcg2\t0.6\nchr1\t99\tcg3\tNA\n",
        "chr1\t5\t0.2\nchr1\t70\t0.6\n",
        "chr1\t5\t5\t20\t1\t4\nchr1\t70\t70\t60\t3\t2\n",
        "chr1\t5\t+\t1\t4\tCG\tCGA\nchr1\t9\t-\t0\t0\tCG\tCGA\nchr1\t70\t+\t3\t2\tCG\tCGT\n",
        bed_methyl((5, ".", 10, 20), (9, ".", 0, 0), (70, ".", 5, 60)),
        MODKIT,
        "chrom\tchromStart\tchromEnd\tname\tscore\tstrand\tthickStart\tthickEnd\tcolor\t"
        "valid_coverage\tpercent_modified\tcount_modified\tcount_canonical\n" + MODKIT,
        "".join(" ".join(line.rsplit("\t", 3)) for line in MODKIT.splitlines(keepends=True)),
    ],
)
def test_methylation_is_mean_beta(small, tmp_path, text):
    (tmp_path / "m.tsv").write_text(text)
    track = predtad.load_sample(small, {"Methylation": tmp_path / "m.tsv"}).tracks["methylation"]
    assert (track.totals[0], track.counts[0], track.counts.sum()) == (pytest.approx(0.8), 2, 2)


M = 1_000_000


@pytest.mark.parametrize(
    ("rows", "middles"),
    [
        ([(1, 2, "."), (2.2, 3, "."), (3, 4.5, ".")], [2.1, 3]),
        ([(1, 3, "."), (1, 2, "."), (2.02, 3, ".")], [1, 2.01, 3]),
        ([(0.99, 1.01, "boundary"), (2.99, 3.01, "boundary")], [1, 3]),
        (
            [
                (0, 1, "domain"),
                (1, 1.04, "boundary"),
                (1.04, 2, "domain"),
                (2, 5, "gap"),
                (5, 6, "domain"),
                (6, 7, "domain"),
            ],
            [1.02, 6],
        ),
    ],
    ids=["domains", "nested domains", "insulation", "topdom"],
)
def test_boundaries_of_each_kind_of_list(small, bed, rows, middles):
    frame = bed([("chr1", round(a * M), round(b * M), name) for a, b, name in rows[::-1]], "name")
    found = predtad.load_boundaries(frame, small)
    assert list(found.start) == [round(middle * M) - 100_000 for middle in middles]
    assert set(found.end - found.start) == {200_000}


def test_bins_partly_inside_or_beyond_the_hic_are_left_out(small, bed):
    peaks = bed([(c, x, x + 100) for c in ("chr1", "chr2") for x in range(0, 10**7, 50_000)])
    sample = predtad.load_sample(small, {"CTCF": peaks})
    labels = label_bins(predtad.load_boundaries(bed([("chr1", 905_000, 1_105_000)]), small), sample)
    np.testing.assert_array_equal(labels[89:112], [0, np.nan, *[1] * 19, np.nan, 0])
    assert np.isnan(labels[620:990]).all()
    assert np.isnan(labels[small.spans["chr2"]]).all()
