import json

import cooler
import numpy as np
import pandas as pd
import pytest

import hicarn_jax
from hicarn_jax.analysis import evaluate
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import balanced
from tests.maps import write_bands


def rewritten(source, target, change, names=("chr1", "chr2")):
    contacts = hicarn_jax.open_map(source)
    bands = (change(contacts.band(chrom, 300)) for chrom in contacts.bins.sizes)
    return write_bands(target, dict(zip(names, bands, strict=True)))


def test_a_map_matches_itself(simulated):
    scores = evaluate(simulated.deep, simulated.deep, chroms="chr2").overall.iloc[0]
    assert (scores.mse, scores.psnr) == (0, np.inf)
    ones = scores.drop(["mse", "psnr", "deviance"])["ssim":"loop_f1"]
    assert ones.to_numpy(float) == pytest.approx(1, abs=1e-5)


def test_depth_and_chromosome_names_do_not_matter(simulated, tmp_path):
    scaled = rewritten(
        simulated.shallow, tmp_path / "x.cool", lambda b: Band(b.counts * 0.37, 10_000), "12"
    )
    scores = evaluate(simulated.deep, [simulated.shallow, scaled]).overall.loc[:, "mse":"scc"]
    np.testing.assert_allclose(scores.iloc[0], scores.iloc[1], rtol=1e-4)


def test_psnr_and_deviance_by_their_formulas(simulated):
    result = evaluate(simulated.deep, simulated.rates, input=simulated.shallow, chroms="chr2")
    deep, shallow, rates = (
        cooler.Cooler(str(path)).matrix(balance=False).fetch("chr2").astype(float)
        for path in (simulated.deep, simulated.shallow, simulated.rates)
    )
    separation = abs(np.subtract.outer(np.arange(400), np.arange(400)))
    deep, shallow, rates = (one * (separation < 200) for one in (deep, shallow, rates))
    rates *= deep.sum() / rates.sum()
    errors = ((np.minimum(rates, 255) - np.minimum(deep, 255)) / 255) ** 2
    tiles = errors.reshape(10, 40, 10, 40).mean(axis=(1, 3))
    mse = tiles[np.triu(separation[:10, :10] <= 5)].mean()
    scored = np.triu((separation >= 2) & (separation < 200) & np.outer(deep.any(0), deep.any(0)))
    unseen = (deep - shallow)[scored]
    rate = np.maximum(rates[scored] * (1 - shallow.sum() / deep.sum()), 0.01)
    deviance = 2 * np.mean(unseen * np.log(np.maximum(unseen, 1) / rate) - unseen + rate)
    assert result.overall.psnr[1] == pytest.approx(-10 * np.log10(mse), abs=1e-3)
    assert result.overall.deviance[1] == pytest.approx(deviance, abs=1e-4)


def test_a_balanced_map_is_compared_with_balanced_values(simulated, tmp_path):
    def ice(band):
        return Band(balanced(band).counts / 3000, 10_000)

    flat = rewritten(simulated.deep, tmp_path / "balanced.cool", ice)
    for pair in ((simulated.deep, flat), (flat, simulated.deep)):
        result = evaluate(*pair)
        assert "balanced already" in result.notes[0]
        assert result.overall.pearson[0] > 0.99
    raw, balanced_truth = (evaluate(one, simulated.shallow) for one in (simulated.deep, flat))
    assert balanced_truth.overall.psnr[0] == pytest.approx(raw.overall.psnr[0], abs=3)
    assert evaluate(simulated.deep, flat, balance=False).overall.pearson[0] < 0.95


def test_an_input_from_another_library_is_scored_on_all_reads(simulated, tmp_path):
    def redrawn(band):
        return Band(np.random.default_rng(0).poisson(band.counts / 4).astype(np.float32), 10_000)

    other = rewritten(simulated.rates, tmp_path / "other.cool", redrawn)
    result = evaluate(simulated.deep, simulated.rates, input=other, chroms="chr2")
    assert any("another library" in note for note in result.notes)
    assert result.overall.deviance[1] == pytest.approx(1, abs=0.15)


@pytest.mark.slow
def test_command_writes_tables_that_agree(hicarn, simulated, enhanced, tmp_path):
    flags = f"--truth={simulated.deep}", f"--input={simulated.shallow}", "--smoother", "--out=out"
    assert hicarn("evaluate", enhanced, *flags)[0] == 0
    table = pd.read_csv("out/scores.tsv", sep="\t").set_index(["chrom", "map"])
    overall = table.loc["all"]
    assert list(overall.index) == ["input", "smoother", "enhanced.cool"]
    assert overall.psnr.is_monotonic_increasing
    assert overall.deviance.is_monotonic_decreasing
    assert (overall.loops == table.loc["chr1"].loops + table.loc["chr2"].loops).all()
    record = json.loads((tmp_path / "out" / "scores.json").read_text())
    assert [row["scc"] for row in record["overall"]] == pytest.approx(list(overall.scc), 1e-5)
    assert len(pd.read_csv("out/by_distance.tsv", sep="\t")) == 3 * 200
