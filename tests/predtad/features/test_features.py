import numpy as np
import pandas as pd

import predtad
from predtad.features import make_features
from predtad.inputs.annotation import Annotation


def table(feature_set, sample, bins, annotation=None):
    features = make_features(feature_set, sample, annotation or Annotation())
    rows = features.rows(np.array(bins), features.names)
    return pd.DataFrame(rows[:], index=bins, columns=features.names)


def test_paper_features_by_hand(bed):
    gaps = bed([("a", 400_000, 600_000, "centromere")], "type")
    genome = predtad.load_genome({"a": 1_000_000}, gaps)
    peaks = [
        ("a", 100, 200, 1),
        ("a", 500, 600, 3),
        ("a", 19_950, 20_050, 4),
        ("a", 30_000, 30_100, 40),
    ]
    sample = predtad.load_sample(genome, {"CTCF": bed(peaks, "signal")})
    genes = [("a", 5, 25_000, "-", "X", "protein_coding"), ("a", 7, 90, "+", "Y", "lncRNA")]
    annotation = predtad.load_annotation(
        genome,
        genes=bed(genes, "strand", "symbol", "biotype"),
        housekeeping=["X"],
        binding_sites=bed([("a", 1, 9, "YY1"), ("a", 20, 30, "YY1")], "name"),
    )
    found = table("paper", sample, [0, 1, 2, 3, 4, 79], annotation)
    # The bins' means are 2, 4, 4 and 40, whose quartiles are 3.5 and 13.
    np.testing.assert_allclose(found["CTCF: bin +0"], [2 / 22.5, 4 / 22.5, 4 / 22.5, 1, 0, 0])
    np.testing.assert_allclose(found["CTCF: bin -1"], [np.nan, 2 / 22.5, 4 / 22.5, 4 / 22.5, 1, 0])
    assert (
        list(found["genes: coding bin +0"])
        == list(found["housekeeping: bin +0"])
        == [0, 0, 1, 0, 0, 0]
    )
    assert (found.at[0, "genes: noncoding bin +0"], found.at[0, "YY1 sites: bin +0"]) == (1, 2)
    np.testing.assert_allclose(found["position: bin +0"][[0, 79]], [395 / 400, 195 / 400])
    assert found.shape[1] == 6 * 21 + 1


def test_context_features_ignore_the_scale_of_the_signal_and_the_order_of_rows(samples, genome):
    peaks = samples["normal"].tracks["CTCF"].rows[["chrom", "start", "end", "signal"]]
    other = peaks.assign(signal=peaks.signal**2 * 9).sample(frac=1, random_state=0)
    one, two = (
        table("context", predtad.load_sample(genome, {"CTCF": p}), range(900))
        for p in (peaks, other)
    )
    pd.testing.assert_frame_equal(one, two)


def test_a_mirrored_row_is_the_row_of_the_mirrored_chromosome(bed):
    size, rng = 6_000_000, np.random.default_rng(0)
    genome, at = (
        predtad.load_genome({"a": size}),
        rng.choice(size // 1000 - 20, 90, replace=False) * 1000 + 9000,
    )
    signal, forward = rng.random(90), rng.random(90) < 0.5

    def row(positions, plus, place):
        frame = bed([("a", x - 10, x + 10) for x in positions])
        motifs = frame.assign(strand=np.where(plus, "+", "-"))
        sample = predtad.load_sample(genome, {"CTCF": frame.assign(signal=signal)})
        return table("context", sample, [place], predtad.load_annotation(genome, motifs=motifs))

    # Bin 300 is read forwards, and its mirror image, bin 299, backwards.
    np.testing.assert_allclose(row(at, forward, 300), row(size - at, ~forward, 299), atol=1e-5)


def test_a_chromosome_that_a_track_lacks_is_missing_and_not_zero(small, bed):
    both, one = bed([("chr1", 5, 9), ("chr2", 5, 9)]), bed([("chr1", 5, 9)])
    sample = predtad.load_sample(small, {"CTCF": both, "MAX": one})
    for feature_set, column in (("context", "within 60 kb"), ("paper", "bin +0")):
        found = table(feature_set, sample, [500, 2500])
        np.testing.assert_array_equal(found[f"MAX: {column}"], [0, np.nan])
        np.testing.assert_array_equal(found[f"CTCF: {column}"], [0, 0])
