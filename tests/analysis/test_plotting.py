"""`hicarn plot`: what is drawn is what the files hold."""

import re

import numpy as np
import pandas as pd
import pybigtools
import pytest

from hicarn_jax import InputError, analysis, open_map
from hicarn_jax.common.region import Region
from hicarn_jax.contacts.provenance import Enhancement
from tests.maps import reads, save_cool

SIZES = {"chr1": 600_000}
SEPARATION = np.abs(np.subtract.outer(*[np.arange(60)] * 2))
RATES = 4000 / (1 + SEPARATION)
COUNTS = reads(RATES)
BUMP = np.zeros((60, 60), bool)
BUMP[10, 30] = BUMP[30, 10] = True
LOOP = pd.DataFrame(
    [["chr1", 100_000, 110_000, "chr1", 300_000, 310_000]],
    columns=["chrom1", "start1", "end1", "chrom2", "start2", "end2"],
)


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    """Counts; and half their rates, with one pixel raised fourfold, as if enhanced to 300 kb."""
    folder = tmp_path_factory.mktemp("plotting")
    record = Enhancement("model", "0", 10_000, 300_000, 1.0, 180.0, 1, ("chr1",))
    rates = RATES * np.where(BUMP, 2, 0.5)
    return (
        save_cool(folder / "raw.cool", COUNTS, SIZES),
        save_cool(folder / "smooth.cool", rates, SIZES, metadata=record.as_metadata()),
    )


def drawn(figure, place=0):
    return figure.axes[place].images[0].get_array().filled(np.nan)


def row(figure, label):
    return next(axes for axes in figure.axes if axes.get_ylabel() == label)


def outline(axes):
    """A track's corners, in base pairs."""
    return axes.patches[0].get_xy() * [1e6, 1]


@pytest.mark.parametrize(
    "text", ["chr1:1,000,000-2,500,000", "1:1M-2.5M", "Chr1: 1 - 2.5 Mb", "chr1:1000kb-2.5e6"]
)
def test_regions_as_people_type_them(text):
    assert Region.within(text, {"chr1": 10**7}, "x") == Region("chr1", 1_000_000, 2_500_000)


def test_squares_show_the_maps_at_one_depth_and_on_one_scale(maps):
    figure = analysis.plot(maps, region="1:300k-500k", vmax=900, cmap="viridis")
    np.testing.assert_array_equal(drawn(figure), COUNTS[30:50, 30:50])
    np.testing.assert_allclose(drawn(figure, 1), RATES[30:50, 30:50], rtol=0.02)
    first, second = (axes.images[0] for axes in figure.axes)
    assert first.get_extent() == [0.3, 0.5, 0.5, 0.3]
    assert first.norm is second.norm
    assert (first.norm.vmax, first.cmap.name) == (900, "viridis")


def test_two_maps_share_a_square(maps):
    matrix = drawn(analysis.plot(maps, region="chr1", layout="split"))
    np.testing.assert_array_equal(np.triu(matrix), np.triu(COUNTS))
    assert matrix[30, 10] == pytest.approx(4 * RATES[30, 10], rel=0.02)


def test_a_triangle_puts_a_contact_midway_and_as_high_as_its_distance(maps):
    axes = analysis.plot(maps[1], region="chr1", layout="triangle", loops=LOOP).axes[0]
    placed = (axes.images[0].get_transform() - axes.transData).transform([0.305, 0.105])
    np.testing.assert_allclose([placed, *axes.collections[0].get_offsets()], [[0.205, 0.2]] * 2)
    assert axes.get_ylim() == (0, 0.3)


def test_the_end_of_the_enhanced_band_is_marked_only_where_it_shows(maps):
    raw, smooth = analysis.plot(maps, region="chr1").axes
    assert "enhanced up to 0.3 Mb" in smooth.get_title()
    np.testing.assert_allclose(smooth.lines[0].get_xydata(), [[0.3, 0], [0.6, 0.3]])
    assert not raw.lines
    assert not analysis.plot(maps[1], region="chr1:0-200k").axes[0].lines


@pytest.mark.parametrize(("values", "usual", "raised"), [("oe", 1, 4), ("ratio", 0, 2)])
def test_enrichment_and_log_ratio_show_the_raised_pixel_alone(maps, values, usual, raised):
    matrix = drawn(analysis.plot(maps, region="chr1", values=values), -1)
    assert matrix[10, 30] == pytest.approx(raised, abs=0.3)
    assert np.nanmean(matrix[~BUMP]) == pytest.approx(usual, abs=0.03)
    np.testing.assert_array_equal(np.isnan(matrix), SEPARATION >= 30)


def test_a_long_region_is_drawn_in_larger_bins(maps, monkeypatch):
    monkeypatch.setattr("hicarn_jax.analysis.plotting._MOST_BINS", 15)
    assert drawn(analysis.plot(maps[0], region="chr1"))[3, 5] == COUNTS[12:16, 20:24].sum()


def test_tracks_of_every_kind(maps, tmp_path, caplog):
    pybigtools.open(str(tmp_path / "a.bw"), "w").write({"1": 600_000}, [("1", 0, 300_000, 2.5)])
    (tmp_path / "score.bedGraph").write_text("chr1\t0\t200000\t-1\nchr1\t200000\t400000\t3\n")
    (tmp_path / "far.bed").write_text("chr2\t0\t500\n")
    (tmp_path / "g.gtf").write_text(
        '1\tx\tgene\t1001\t90000\t.\t-\t.\tgene_id "A"; gene_name "RET";\n'
    )
    peaks = pd.DataFrame({"chrom": "chr1", "start": [5, 700], "end": [90, 900], "signal": [4, 9]})
    words = f"ChIP={tmp_path / 'a.bw'},{tmp_path / 'score.bedGraph'}"
    tracks = [words, tmp_path / "far.bed", peaks, LOOP, tmp_path / "g.gtf"]
    figure = analysis.plot(open_map(maps[0]), region="chr1", tracks=tracks)
    x, y = outline(row(figure, "ChIP")).T
    assert (set(y), x[y > 0].max()) == ({0, 2.5}, pytest.approx(300_000))
    assert [tick.get_text() for tick in row(figure, "score").get_yticklabels()] == ["\u22121", "3"]
    np.testing.assert_allclose(outline(row(figure, "track 4"))[[1, 6]], [[5, 4], [900, 9]])
    arc = row(figure, "track 5").collections[0].get_segments()[0]
    np.testing.assert_allclose(arc[[0, -1], 0], [0.305, 0.105])
    assert [text.get_text() for text in row(figure, "g").texts] == ["\u2190RET"]
    assert [text.get_text() for text in row(figure, "far").texts] == ["nothing on chr1"]
    assert caplog.messages == [f"{tmp_path / 'far.bed'} has nothing on chr1. It has chr2."]
    assert {axes.get_xlim() for axes in figure.axes} == {(0, 0.6)}


def test_genes_of_other_chromosomes_alone_are_one_line(maps, tmp_path, caplog):
    (tmp_path / "g.gtf").write_text('2\tx\tgene\t1\t9\t.\t-\t.\tgene_id "A";\n')
    genes = pd.DataFrame([{"chrom": "2", "start": 1, "end": 9, "strand": "+", "symbol": "A"}])
    analysis.plot(maps[0], region="chr1", tracks=tmp_path / "g.gtf", genes=genes)
    assert [message.partition(" has ")[2] for message in caplog.messages] == [
        "nothing on chr1."
    ] * 2


def test_a_dense_signal_is_drawn_as_its_means(maps):
    starts = np.arange(0, 600_000, 100)
    signal = {"chrom": "chr1", "start": starts, "end": starts + 100, "score": starts % 200 / 50}
    figure = analysis.plot(maps[0], region="chr1", tracks={"fine": pd.DataFrame(signal)})
    np.testing.assert_allclose(outline(row(figure, "fine"))[1::4, 1], 1)


@pytest.mark.parametrize(
    ("rows", "boundaries"),
    [
        ([(0, 20, "domain"), (20, 22, "boundary"), (22, 40, "domain"), (40, 50, "gap")], [21, 40]),
        ([(10, 11, "x"), (30, 31, "y")], [10.5, 30.5]),
    ],
)
def test_each_boundary_has_one_pointer(maps, rows, boundaries):
    tads = pd.DataFrame(
        [("chr1", start * 10_000, end * 10_000, name) for start, end, name in rows],
        columns=["chrom", "start", "end", "name"],
    )
    pointers = row(analysis.plot(maps[0], region="chr1", tads=tads), "boundaries").lines[0]
    np.testing.assert_allclose(pointers.get_xdata() * 100, boundaries)


@pytest.mark.slow
def test_called_marks_are_those_of_the_verbs(simulated, tmp_path):
    loops = analysis.call_loops(simulated.deep, chroms="chr2")
    analysis.call_tads(simulated.deep, tmp_path / "x.bed", chroms="chr2")
    called, given = (
        analysis.plot(simulated.deep, region="chr2", **marks).axes[0]
        for marks in ({"call": True}, {"tads": tmp_path / "x.bed", "loops": loops})
    )
    middles = (loops.calls[["start1", "start2"]].to_numpy() + 5000) / 1e6
    for axes in (called, given):
        np.testing.assert_allclose(axes.collections[0].get_offsets(), middles)
    assert len(called.lines[0].get_xydata()) > 15
    np.testing.assert_array_equal(called.lines[0].get_xydata(), given.lines[0].get_xydata())


def test_text_stays_editable_and_literal(maps, tmp_path):
    figure = analysis.plot(maps[0], tmp_path / "a.pdf", region="chr1", labels=["$\\a$"], dpi=30)
    fonts = set(re.findall(rb"/Subtype /(\w*Type\d)", (tmp_path / "a.pdf").read_bytes()))
    assert fonts == {b"Type0", b"CIDFontType2"}
    figure.savefig(tmp_path / "a.svg", dpi=30)
    assert ">$\\a$</text>" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": "split"}, "needs two maps"),
        ({"values": "ratio"}, "needs two maps"),
        ({"layout": "round"}, "square, triangle, split"),
        ({"cmap": "rouge"}, "Matplotlib name"),
        ({"values": "oe", "vmax": 1}, "above 1"),
        ({"max_distance": "1M"}, 'layout="triangle"'),
        ({"tracks": "CTCF=gone.bw"}, "no file gone.bw"),
        ({"loops": [LOOP, LOOP]}, "one for each map"),
    ],
)
def test_refusals(maps, options, message):
    with pytest.raises(InputError, match=message):
        analysis.plot(maps[0], region="chr1", **options)
