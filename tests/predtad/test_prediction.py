import numpy as np
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from predtad.inputs.labels import label_bins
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
    with pytest.raises(InputError, match=r"track CTFC\. It knows CTCF, DNase.*RAD21"):
        predtad.predict(predtad.load_sample(genome, {"CTFC": peaks}), shipped)
