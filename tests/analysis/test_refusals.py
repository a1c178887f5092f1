"""Bad input gets one line, and leaves nothing behind."""

import os
import shutil

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.contacts.band import Band
from tests.maps import write_bands


@pytest.fixture(scope="module")
def files(simulated, enhanced, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refused")
    band = hicarn_jax.open_map(simulated.deep).band("chr1", 200)
    last_bins = band.counts * (np.arange(len(band)) >= len(band) - 5)[:, None]
    write_bands(folder / "nearly_empty.cool", {"chr1": Band(last_bins, 10_000)})
    write_bands(folder / "other.cool", {"chr1": band.crop(0, 300)})
    write_bands(folder / "fly.cool", {"2L": band})
    (folder / "fly.bed").write_text("2L\t5\t9\n")
    (folder / "long.bed").write_text("chr1\t90000000\t90000100\n")
    (folder / "protein.pdb").write_text("ATOM      1  CA  GLY A   1       0.000   0.000   0.000\n")
    own = {one.name.removesuffix(".cool").replace(".", "_"): one for one in folder.iterdir()}
    return {**vars(simulated), "enhanced": enhanced, **own}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("tads missing.cool x.bed", "no file"),
        ("tads {deep} {shallow}", "must end in .bed"),
        ("tads {deep} x.bed --window=10", "in base pairs"),
        ("tads {deep} x.bed --window=9000000", "limit"),
        ("tads {deep} x.bed --chroms=chr9", "no chromosome 'chr9'"),
        ("tads {deep} nowhere/x.bed", "cannot write"),
        ("tads {nearly_empty} x.bed", "nothing to analyse"),
        ("loops {deep} x.bedpe --fdr=5", "--fdr"),
        ("loops {deep} x.bedpe --resolution=100kb", "do not show in bins"),
        ("loops {deep} x.bedpe --ctcf={fly_bed}", "nothing on a chromosome"),
        ("loops {enhanced} x.bedpe --input_depth=99", "records its input"),
        ("evaluate {shallow} --out=x", "--truth is required"),
        ("evaluate --truth={deep} --out=x", "name a map"),
        ("evaluate --truth={deep} {other} --out=x", "one assembly"),
        ("evaluate --truth={deep} {fly} --out=x", "no chromosome in common"),
        ("evaluate --truth={deep} {rates} --input={enhanced} --out=x", "already enhanced"),
        ("evaluate --truth={deep} {rates} --labels=a,b --out=x", "1 different labels"),
        ("check {enhanced} --out=x", "already enhanced"),
        ("check {rates} --out=x", "not raw counts"),
        ("check {deep} --out=x --holdout=20", "--holdout"),
        ("compare {deep} {enhanced} --out=x", "already enhanced"),
        ("compare {deep} {rates} --out=x", "not raw counts"),
        ("structure {deep} x.pdb", "--region is required"),
        ("structure {deep} x.pdb --region=chr1:1-2", "longer region"),
        ("structure {nearly_empty} x.pdb --region=chr1:0-1M", "too few contacts"),
        ("structure {deep} x.pdb --region=chr1:0-1M --against={protein_pdb}", "not written by"),
        ("plot {deep} --region=chr1:20M-21M --out=x.png", "is empty"),
        ("plot {deep} --region=chr1:start --out=x.png", "cannot read the region"),
        ("plot {deep} --region=chr1 --out=x.doc", "must end in"),
        ("plot {deep} --region=chr1 --out=x.png --loops={long_bed}", "BEDPE"),
        ("plot {nearly_empty} --region=chr1:0-1M --out=x.png", "no contacts"),
    ],
)
def test_refused(hicarn, files, command, words):
    status, _, errors = hicarn(*(word.format(**files) for word in command.split()))
    assert (status, len(errors.splitlines()), os.listdir()) == (1, 1, [])
    assert words in errors


def test_peaks_of_another_assembly_are_questioned(hicarn, files):
    errors = hicarn("loops", files["deep"], "x.bedpe", f"--ctcf={files['long_bed']}")[2]
    assert "past the end of chr1" in errors


def test_an_input_is_never_overwritten(hicarn, simulated, tmp_path):
    shutil.copy(simulated.domains, "peaks.bedpe")
    status, _, errors = hicarn("loops", simulated.deep, "peaks.bedpe", "--ctcf=peaks.bedpe")
    assert status == 1
    assert "never overwritten" in errors
    assert (tmp_path / "peaks.bedpe").read_text() == simulated.domains.read_text()


def test_too_wide_a_band_is_refused_before_it_is_read(hicarn, simulated, monkeypatch):
    monkeypatch.setattr("hicarn_jax.contacts.limits.MOST_ANALYSED_PIXELS", 1000)
    assert "over the limit" in hicarn("loops", simulated.deep, "x.bedpe")[2]


@pytest.mark.slow
def test_maps_enhanced_from_unequal_depths_point_to_compare(hicarn, simulated, enhanced, enhancer):
    hicarn_jax.enhance(simulated.deep, "deeper.cool", model=enhancer, progress=False)
    region = "--region=chr2:1M-2M"
    for command in (
        ("plot", enhanced, "deeper.cool", region, "--out=x.png"),
        ("structure", enhanced, "x.pdb", region, "--against=deeper.cool"),
        ("evaluate", "--truth=deeper.cool", enhanced, "--chroms=chr2", "--out=x"),
        ("compare", enhanced, "deeper.cool", "--out=y"),
    ):
        assert "run `hicarn compare` on the raw maps" in hicarn(*command)[2]
    assert not hicarn("plot", enhanced, enhanced, simulated.deep, region, "--out=x.png")[2]
