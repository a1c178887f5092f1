"""`hicarn plot`, and the reports in a browser."""

import html.parser
import os
import shutil
import subprocess

import cooler
import numpy as np
import pytest
from matplotlib.image import imread

import hicarn_jax
from hicarn_jax import analysis
from hicarn_jax.analysis.marks import read_loops
from hicarn_jax.contacts.region import Region
from hicarn_jax.report.heatmaps import save_heatmaps
from tests.maps import write_bands

ODD_NAME = "<img src=x>$\\a$"


@pytest.mark.parametrize(
    "text", ["chr1:1,000,000-2,500,000", "1:1M-2.5M", "Chr1: 1 - 2.5 Mb", "chr1:1000kb-2.5e6"]
)
def test_regions_as_people_type_them(simulated, text):
    contacts = hicarn_jax.open_map(simulated.deep)
    assert Region.parse(text, contacts) == Region("chr1", 1_000_000, 2_500_000)


def test_panels_show_the_maps_at_one_depth(simulated):
    figure = analysis.plot([simulated.deep, simulated.shallow], region="chr2:1M-2M")
    deep, shallow = (axes.images[0] for axes in figure.axes[:2])
    wanted = cooler.Cooler(str(simulated.deep)).matrix(balance=False).fetch("chr2:1M-2M")
    np.testing.assert_array_equal(deep.get_array()[wanted > 20], wanted[wanted > 20])
    assert shallow.get_array().sum() == pytest.approx(wanted.sum(), rel=0.03)
    assert deep.get_extent() == [1, 2, 2, 1]
    assert deep.norm is shallow.norm


def test_called_marks_are_those_of_the_verbs(simulated, tmp_path):
    loops = analysis.call_loops(simulated.deep, tmp_path / "x.bedpe", chroms="chr2").calls
    analysis.call_tads(simulated.deep, tmp_path / "x.bed")
    files = {"tads": tmp_path / "x.bed", "loops": tmp_path / "x.bedpe"}
    called, read = (
        analysis.plot(simulated.deep, region="chr2", **one).axes[0]
        for one in ({"call": True}, files)
    )
    wanted = (loops[["start1", "start2"]].to_numpy() + 5000) / 1e6
    for axes in (called, read):
        np.testing.assert_allclose(axes.collections[0].get_offsets(), wanted)
    assert len(called.lines) > 5
    np.testing.assert_array_equal(
        *([line.get_xydata() for line in a.lines] for a in (called, read))
    )


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("chr1\t10\t20\tchr1\t50\t60\nchr1\t10\t20\tchr2\t70\t80\n", [[15, 55]]),
        ("#chr1\tx1\tx2\tchr2\ty1\ty2\tname\n1\t50\t60\t1\t10\t20\t.\n", [[15, 55]]),
        ("id;Chrom1;Start1;End1;Chrom2;Start2;End2\r\nx;chr1;10;20;chr1;50;60\r\n", [[15, 55]]),
        ("#chrom1\tstart1\tend1\tchrom2\tstart2\tend2\n", []),
    ],
)
def test_loop_files(tmp_path, text, wanted):
    (tmp_path / "loops.txt").write_text(text)
    assert read_loops(tmp_path / "loops.txt", "chr1").tolist() == wanted


def test_a_long_region_is_drawn_in_larger_bins(simulated, monkeypatch):
    monkeypatch.setattr("hicarn_jax.analysis.plotting._MOST_BINS", 100)
    drawn = analysis.plot(simulated.deep, region="chr2").axes[0].images[0].get_array()
    fine = cooler.Cooler(str(simulated.deep)).matrix(balance=False).fetch("chr2")
    assert drawn[10, 13] == fine[40:44, 52:56].sum()


def test_bands_are_saved_as_a_picture(simulated, tmp_path):
    band = hicarn_jax.open_map(simulated.deep).band("chr1", 100).crop(0, 100)
    save_heatmaps({ODD_NAME: band, "b": band}, tmp_path / "x.png", chrom=ODD_NAME, title=ODD_NAME)
    red, _, blue, _ = imread(tmp_path / "x.png").transpose(2, 0, 1)
    assert (red - blue > 0.2).mean() > 0.2


class Document(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.sources, self.words = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.words += data


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["evaluate", "check"])
def test_reports_in_a_browser(verb, simulated, enhancer, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("Chromium is not installed")
    band = hicarn_jax.open_map(simulated.deep).band("chr2", 300)
    odd = write_bands(tmp_path / f"{ODD_NAME}.cool", {ODD_NAME: band, "b": band.crop(0, 100)})
    options = {"evaluate": {}, "check": {"model": enhancer, "holdout": 0.5}}
    getattr(analysis, verb)(
        *[odd] * (1 if verb == "check" else 2),
        out=tmp_path,
        **options.get(verb, {"model": enhancer, "splits": 1}),
    )
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--dump-dom",
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]  # fmt: skip
    command = [browser, *flags, (tmp_path / "report.html").as_uri()]
    page = Document(subprocess.run(command, capture_output=True, text=True, timeout=60).stdout)
    assert ODD_NAME in page.words
    assert len(page.sources) >= 2
    assert all(source.startswith("data:image/png") for source in page.sources)
