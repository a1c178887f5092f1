"""Other people's programs on our outputs. They live in an environment of their own."""

import io
import os
import shutil
import subprocess
from pathlib import Path

import cooler
import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.analysis import pileup
from hicarn_jax.common.intervals import read_loops
from tests.maps import reads, save_cool

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    if not os.environ.get("HICARN_CLIENTS"):
        pytest.skip("HICARN_CLIENTS does not name an environment from `make clients`")

    def run(program, *arguments):
        command = [Path(os.environ["HICARN_CLIENTS"], "bin", program), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    path = tmp_path_factory.mktemp("clients") / "raw.cool"
    return hicarn_jax.simulate(path, megabases=(16, 9.005), depth=4, rates=False).counts


@pytest.fixture(scope="module")
def enhanced(raw):
    hicarn_jax.enhance(raw, raw.with_name("enhanced.cool"), balance=True)
    return raw.with_name("enhanced.cool")


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


def test_cooltools_finds_the_simulated_boundaries_and_decay(client, raw, enhanced):
    insulation = table(client("cooltools", "insulation", enhanced, 200_000)).query(
        "chrom == 'chr1'"
    )
    found = insulation.start[insulation.boundary_strength_200000 > 0.2].to_numpy()
    true = (
        pd.read_csv(raw.with_suffix(".domains.bed"), sep="\t", header=None)
        .set_index(0)
        .loc["chr1", 1]
    )
    assert len(found) > 8
    assert np.mean(np.abs(found[:, None] - true.to_numpy()).min(axis=1) <= 20_000) > 0.8

    expected = table(client("cooltools", "expected-cis", enhanced)).query("region1 == 'chr1'")
    reads = hicarn_jax.open_map(raw).band("chr1", 300).counts.sum(axis=0)
    ours = expected["count.sum"].to_numpy()[:300]
    np.testing.assert_allclose(
        *(x[20:].reshape(-1, 20).sum(axis=1) for x in (ours, reads)), rtol=0.06
    )


def test_cooler_balances_to_the_same_weights(client, enhanced):
    lines = client("cooler", "balance", "--stdout", "--name=w", enhanced).splitlines()
    theirs = pd.to_numeric(lines, errors="coerce")
    ratio = hicarn_jax.open_map(enhanced).weights().values / theirs
    assert np.isfinite(ratio).mean() > 0.9
    assert np.nanmedian(np.abs(ratio - 1)) < 0.005


_COMMANDS = """
import contextlib, os, sys, cooler.cli, cooltools.cli
os.chdir(sys.argv[1])
for line in sys.argv[2:]:
    words, _, target = line.partition(" > ")
    program, *arguments = words.split()
    with open(target or os.devnull, "w") as file, contextlib.redirect_stdout(file):
        sys.modules[program].cli.cli.main(arguments, standalone_mode=False)
"""


def first_eigenvectors(client, folder, sources, before=(), phasing=""):
    """The manual's recipe for compartments, in one process, as cooltools is slow to start."""
    lines = list(before)
    for name, source in sources.items():
        lines.append(f"cooler zoomify --balance -r 100000 -o {name}.100kb.mcool {source}")
        lines.append(
            f"cooltools eigs-cis {phasing} -o {name} {name}.100kb.mcool::/resolutions/100000"
        )
    client("python", "-c", _COMMANDS, folder, *lines)
    return [pd.read_csv(folder / f"{name}.cis.vecs.tsv", sep="\t").E1 for name in sources]


def test_compartments_of_a_real_chromosome_are_unchanged(client, data_dir, tmp_path):
    source = data_dir / "hic" / "formats" / "GM12878_chr21_whole.cool"
    (tmp_path / "raw.cool").symlink_to(source)
    hicarn_jax.enhance(source, tmp_path / "enhanced.cool")
    sources = {"raw": "raw.cool::/10000", "enhanced": "enhanced.cool"}
    raw, enhanced = first_eigenvectors(client, tmp_path, sources)
    assert abs(raw.corr(enhanced)) >= 0.99


def test_the_compartments_recipe_finds_the_block_that_switches(client, tmp_path):
    size, bins = 100_000, np.arange(120)
    wild_type = np.where(bins // 15 % 2, 1, -1)
    truths = {"wt": wild_type, "ko": np.where(bins // 15 == 3, -1, wild_type)}
    for seed, (name, truth) in enumerate(truths.items()):
        rates = 300 / (abs(bins[:, None] - bins) + 1) * (1 + 0.4 * np.outer(truth, truth))
        save_cool(tmp_path / f"{name}.cool", reads(rates, seed), {"chr1": len(bins) * size}, size)
    lines = (("GCAT" if sign > 0 else "GAAT") * (size // 4) for sign in wild_type)
    (tmp_path / "genome.fa").write_text("\n".join([">chr1", *lines, ""]))
    (tmp_path / "genome.sizes").write_text(f"chr1\t{len(bins) * size}\n")
    before = [
        "cooltools genome binnify genome.sizes 100000 > bins.tsv",
        "cooltools genome gc bins.tsv genome.fa > gc.tsv",
    ]
    sources = {name: f"{name}.cool" for name in truths}
    vectors = first_eigenvectors(client, tmp_path, sources, before, "--phasing-track gc.tsv")
    for vector, truth in zip(vectors, truths.values(), strict=True):
        assert vector.notna().mean() > 0.8
        assert (np.sign(vector) == truth)[vector.notna()].all()


_PILEUP = """
import sys, cooler, cooltools, numpy, pandas
contacts, features = cooler.Cooler(sys.argv[1]), pandas.read_table(sys.argv[2])
expected = cooltools.expected_cis(contacts, smooth=False, aggregate_smoothed=False)
stack = cooltools.pileup(contacts, features, expected_df=expected, flank=100_000)
numpy.save(sys.argv[3], stack)
"""


def test_cooltools_gives_the_same_pileup(client, raw, tmp_path):
    balanced = shutil.copy(raw, tmp_path / "balanced.cool")
    cooler.balance_cooler(cooler.Cooler(str(balanced)), store=True)
    # cooltools drops a feature whose square passes a chromosome's end, where we mask those pixels.
    loops = read_loops(raw.with_suffix(".loops.bedpe")).query("start1 > 2e5 and end2 < 8.8e6")
    ours = pileup(balanced, loops=loops)
    loops.to_csv(tmp_path / "loops.tsv", sep="\t", index=False)
    client("python", "-c", _PILEUP, balanced, tmp_path / "loops.tsv", tmp_path / "theirs.npy")
    theirs = np.load(tmp_path / "theirs.npy")
    # Our decay is smoothed, and theirs is each diagonal's mean.
    np.testing.assert_allclose(ours.images["balanced.cool"], np.nanmean(theirs, axis=0), rtol=0.1)
    ring = np.pad(np.zeros((7, 7), bool), 7, constant_values=True)
    enrichment = np.nanmean(theirs[:, 9:12, 9:12]) / np.nanmean(theirs[:, ring])
    assert ours.summary.enrichment[0] == pytest.approx(enrichment, rel=0.01)


_STRAW = """
import sys, hicstraw, numpy
file = hicstraw.HiCFile(sys.argv[1])
assert file.getGenomeID() == "simulated"
def matrix(kind, norm):
    zoom = file.getMatrixZoomData("chr2", "chr2", kind, norm, "BP", 10000)
    return zoom.getRecordsAsMatrix(0, 9005000, 0, 9005000)
views = [("observed", "NONE"), ("observed", "SCALE"), ("oe", "SCALE")]
numpy.save(sys.argv[2], [matrix(*view) for view in views])
"""


def test_straw_reads_the_same_values_and_balanced_ones(client, raw, enhanced, tmp_path):
    hicarn_jax.enhance(raw, tmp_path / "out.hic", balance=True)
    client("python", "-c", _STRAW, tmp_path / "out.hic", tmp_path / "read.npy")
    observed, balanced, over_expected = np.nan_to_num(np.load(tmp_path / "read.npy"))
    np.testing.assert_allclose(
        observed, hicarn_jax.open_map(enhanced).band("chr2", 901).square(), rtol=1e-5
    )
    totals = balanced.sum(axis=0)
    assert totals[totals > 0].std() < 0.005 * totals.max()
    assert np.diagonal(over_expected, 20).mean() == pytest.approx(1, abs=0.15)
