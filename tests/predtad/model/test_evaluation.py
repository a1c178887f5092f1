import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csgraph, csr_array

import predtad
from hicarn_jax.common.errors import InputError
from predtad.model.evaluation import score_calls
from predtad.model.scores import count_matches


def at(megabases, chrom="chr1", reach=100):
    middles = (np.array(megabases) * 1e6).round().astype(int)
    return pd.DataFrame({"chrom": chrom, "start": middles - reach, "end": middles + reach})


@pytest.mark.parametrize("seed", range(5))
def test_matches_are_the_most_that_can_be_made_one_to_one(seed):
    rng = np.random.default_rng(seed)
    one, two = (at(rng.uniform(1, 3, 40), rng.choice(["a", "b"], 40)) for _ in range(2))
    close = np.abs(one.start.to_numpy()[:, None] - two.start.to_numpy()) <= 40_000
    close &= one.chrom.to_numpy()[:, None] == two.chrom.to_numpy()
    partners = csgraph.maximum_bipartite_matching(csr_array(close))
    assert count_matches(one, two, 40_000) == (partners >= 0).sum()


@pytest.fixture
def case(small):
    """Four true boundaries. Of the three strongest peaks, two are at one."""
    peaks = at([2, 4, 5, 6, 8, 15]).assign(signal=[9, 8, 7, 2, 1, 99])
    truth = predtad.load_boundaries(at([2, 4, 6, 8]), small, label_format="boundaries")
    return predtad.load_sample(small, {"CTCF": peaks}), truth


def test_the_figures_by_hand(case, small):
    sample, truth = case
    # The last two lie where the Hi-C evidently does not reach, as does the strongest peak.
    calls = pd.concat([at([2.03, 4.07, 7, 15]), at([3], "chr2")])
    table = score_calls(sample, small.coverage(truth), {"boundaries": calls}, truth)
    table = table.set_index("measure")
    assert table.model["AUC"] == 1 > table.baseline["AUC"] > 0.7
    assert table.model["F1 within 40 kb"] == pytest.approx(2 * 1 / (3 + 4))
    assert table.model["precision within 100 kb"] == pytest.approx(2 / 3)
    assert table.baseline["recall within 40 kb"] == pytest.approx(2 / 4)
    assert table.ratio["F1 within 40 kb"] == pytest.approx(0.5)


def test_a_chromosome_without_labels_is_refused(case, small):
    with pytest.raises(InputError, match="no chromosome '2'"):
        score_calls(case[0], np.zeros(small.n_bins), {}, case[1], ["2"])


@pytest.mark.slow
def test_the_shipped_model_holds_its_own_on_a_line_that_it_never_saw(data_dir):
    folder = data_dir / "epigenome/NHEK"
    sample = predtad.load_sample(
        predtad.load_genome("hg19"), {"CTCF": folder / "peaks/CTCF.narrowPeak.gz"}
    )
    table = predtad.evaluate(
        predtad.predict(sample), folder / "arrowhead_domains.bed.gz", chroms="1,8,19"
    )
    f1 = table.query("measure == 'F1 within 40 kb'").set_index("output")
    assert f1.ratio["boundaries"] >= 0.95
    assert f1.model["sites"] >= max(f1.baseline["sites"], 0.62)
