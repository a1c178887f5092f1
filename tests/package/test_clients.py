"""Other people's programs on our outputs. They live in an environment of their own."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hicarn_jax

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


def test_compartments_of_a_real_chromosome_are_unchanged(client, data_dir, tmp_path):
    source = data_dir / "hic" / "formats" / "GM12878_chr21_whole.cool"
    hicarn_jax.enhance(source, tmp_path / "enhanced.cool")
    vectors = []
    for name, uri in (("raw", f"{source}::/10000"), ("enhanced", tmp_path / "enhanced.cool")):
        zoomed = tmp_path / f"{name}.mcool"
        client("cooler", "zoomify", "--balance", "-r", 100_000, "-o", zoomed, uri)
        client("cooltools", "eigs-cis", "-o", tmp_path / name, f"{zoomed}::/resolutions/100000")
        vectors.append(pd.read_csv(tmp_path / f"{name}.cis.vecs.tsv", sep="\t").E1)
    assert abs(vectors[0].corr(vectors[1])) >= 0.99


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
