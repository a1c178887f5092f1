import dataclasses

import numpy as np
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from predtad.inputs.labels import label_bins
from predtad.model.explanation import track_contributions
from predtad.model.scores import auc, count_matches
from predtad.model.stored import SHIPPED


@pytest.fixture(scope="module")
def shipped():
    return predtad.load_model()


@pytest.fixture
def peaks(samples):
    return samples["normal"].tracks["CTCF"].rows[["chrom", "start", "end", "signal"]]


def test_the_shipped_model_is_small_and_never_saw_the_test_chromosomes(shipped):
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 5_000_000
    assert len(set(shipped.trained_on["chromosomes"]) - {"chr1", "chr8", "chr19"}) == 20
    assert len(shipped.trained_on["chromosomes"]) == 20


def test_it_works_from_bare_ctcf_peaks_and_gains_from_more(shipped, samples, truth, genome, peaks):
    bare = predtad.load_sample(genome, {"ctcf": peaks[["chrom", "start", "end"]]})
    ranked = predtad.load_sample(genome, {"CTCF": peaks})
    labels = label_bins(truth["normal"], bare)
    scores = [
        auc(predtad.predict(s, shipped).probability, labels)
        for s in (bare, ranked, samples["normal"])
    ]
    assert 0.7 < scores[0] < scores[1] < scores[2]


def test_each_site_holds_a_ctcf_peak_and_the_calls_are_sharp(shipped, samples, truth, peaks):
    result = predtad.predict(samples["normal"], shipped)
    pairs = result.sites.reset_index().merge(peaks, on="chrom", suffixes=("", "_peak"))
    holding = pairs.query("start <= start_peak and end_peak <= end")["index"]
    assert set(holding) == set(result.sites.index)
    assert (result.sites.end - result.sites.start).max() < 82_000
    assert (result.boundaries.end - result.boundaries.start).median() == 200_000
    for calls in (result.sites, result.boundaries):
        assert count_matches(calls, truth["normal"], 40_000) > 0.65 * len(truth["normal"])


def test_a_shallow_library_does_not_pass_for_fewer_boundaries(shipped, samples, genome):
    ctcf = samples["normal"].tracks["CTCF"]
    whole, third = (
        predtad.predict(predtad.Sample(genome, {"CTCF": one}), shipped).probability.mean()
        for one in (ctcf, ctcf.strongest(len(ctcf) // 3, np.random.default_rng(0)))
    )
    assert third == pytest.approx(whole, abs=0.03)


def test_the_evidence_is_the_strongest_peaks_inside_with_their_strands(shipped, genome, peaks):
    peaks = peaks[peaks.start.diff().abs() > 1000]  # Overlapping peaks would be one site.
    middle = (peaks.start + peaks.end) // 2
    motifs = peaks.assign(start=middle, end=middle + 1, strand=np.where(middle % 2, "+", "-"))
    annotation = predtad.load_annotation(genome, motifs=motifs.drop(columns="signal"))
    sample = predtad.load_sample(genome, {"CTCF": peaks})
    for row in predtad.explain(predtad.predict(sample, shipped, annotation))[:40].itertuples():
        inside = motifs[(motifs.chrom == row.chrom) & motifs.start.between(row.start, row.end)]
        best = inside.nlargest(6, "signal").sort_values("start")
        assert row.sites == ";".join(map(str, best.start))
        assert row.strands == ";".join(best.strand.map({"+": "forward", "-": "reverse"}))


def test_the_tracks_contributions_add_up_to_the_trees_log_odds(shipped, samples, genome):
    result = predtad.predict(samples["normal"], shipped)
    everything = predtad.Sample(genome, dict.fromkeys([*shipped.tracks, "genes", "housekeeping"]))
    amounts = track_contributions(dataclasses.replace(result, sample=everything))
    rows = result.features.rows(genome.bin_of(result.boundaries), shipped.features)
    rest = shipped.booster.predict(rows, raw_score=True) - amounts.sum(axis=1)
    assert rest.std() < 1e-3
    assert amounts.mean().idxmax() == "CTCF"
    assert set(track_contributions(result)) == set(samples["normal"].tracks)


def test_the_order_of_chromosomes_does_not_matter(shipped, genome, peaks):
    reverse = predtad.load_genome(dict(reversed(genome.sizes.items())))
    one, two = (
        predtad.predict(predtad.load_sample(g, {"CTCF": peaks}), shipped) for g in (genome, reverse)
    )
    for chrom in genome.sizes:
        np.testing.assert_allclose(
            one.probability[genome.spans[chrom]], two.probability[reverse.spans[chrom]], atol=1e-3
        )


def test_boundaries_move_with_the_coordinates(shipped, genome, peaks):
    shift = 1_234_567
    longer = predtad.load_genome({chrom: size + shift for chrom, size in genome.sizes.items()})
    moved = peaks.assign(start=peaks.start + shift, end=peaks.end + shift)
    here = predtad.predict(predtad.load_sample(genome, {"CTCF": peaks}), shipped).boundaries
    there = predtad.predict(predtad.load_sample(longer, {"CTCF": moved}), shipped).boundaries
    there[["start", "end"]] -= shift
    assert count_matches(here, there, 20_000) > 0.9 * max(len(here), len(there))


def test_a_chromosome_without_peaks_gets_no_prediction(shipped, genome, peaks):
    result = predtad.predict(
        predtad.load_sample(genome, {"CTCF": peaks[peaks.chrom == "chr2"]}), shipped
    )
    assert set(result.bins.chrom) == set(result.boundaries.chrom) == {"chr2"}


def test_signal_and_unknown_tracks_are_refused(shipped, genome, peaks):
    with pytest.raises(InputError, match="given as signal, but the model learned it from peaks"):
        predtad.predict(
            predtad.load_sample(genome, {"CTCF": genome.bins().assign(value=1.5)}), shipped
        )
    with pytest.raises(InputError, match=r"CTFC\. Did you mean CTCF\?"):
        predtad.predict(predtad.load_sample(genome, {"CTFC": peaks}), shipped)
