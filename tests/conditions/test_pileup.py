import cooler
import numpy as np
import pandas as pd
import pytest

from hicarn_jax import InputError
from hicarn_jax.analysis import pileup
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.expected import Expected
from hicarn_jax.contacts.pileup import Stencil, pile_up
from tests.conditions.studies import DOMAIN, LENGTH, LOOPS, SIZE, bedpe, library, rates
from tests.maps import reads, save_cool


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("piled")
    return [
        library(folder / "wt.cool", rates(1.5, dots=3, insulation=2), 0),
        library(folder / "ko.cool", rates(3, dots=1, insulation=1), 1, chrom="1"),
    ]


@pytest.mark.parametrize("stencil", [Stencil.of_loops(SIZE), Stencil.of_boundaries(4)])
def test_against_squares_cut_from_the_whole_matrix(stencil):
    rng, length, width, radius = np.random.default_rng(0), 60, 35, stencil.radius
    band = Band.from_square(rng.poisson(5, (length, length)), SIZE, width)
    expected = Expected(rng.uniform(1, 2, width), rng.uniform(0.5, 2, length))
    good = rng.random(length) > 0.1
    anchors = np.array([[0, 0], [2, 30], [20, 54], [30, 30], [40, 59], [59, 59]])
    rate = np.triu(Band(expected.pixels(good), SIZE).square(), 2)
    ratios = np.where(rate > 0, band.square(), np.nan) / rate
    padded, side = np.pad(ratios, radius, constant_values=np.nan), 2 * radius + 1
    squares = np.stack([padded[i : i + side, j : j + side] for i, j in anchors])
    result = pile_up(band, expected, anchors, stencil, good)
    np.testing.assert_allclose(result.image, np.nansum(squares, axis=0), rtol=1e-5)
    for part, mask in enumerate(stencil.masks):
        np.testing.assert_allclose(result.ratios[:, part], np.nansum(squares[:, mask], 1), 1e-5)
        assert list(result.pixels[:, part]) == list(np.isfinite(squares[:, mask]).sum(axis=1))


def test_command_gives_the_true_enrichments_in_order(hicarn, maps, tmp_path):
    bedpe(LOOPS).to_csv("loops.bedpe", sep="\t", header=False, index=False)
    assert hicarn("pileup", *maps, "--loops=loops.bedpe", "--labels=WT,KO", "--out=out")[0] == 0
    table = pd.read_csv("out/pileup.tsv", sep="\t")
    assert list(table["map"]) == ["WT", "KO"]
    assert list(table.enrichment) == pytest.approx([3, 1], rel=0.2)
    assert table.low[1] < 1 < table.high[1] < table.low[0]
    features = pd.read_csv("out/features.tsv", sep="\t")
    assert list(features.start1) == list(LOOPS[:, 0] * SIZE)
    assert features.enrichment_WT.mean() == pytest.approx(3, rel=0.2)
    assert (tmp_path / "out" / "pileup.png").exists()


def test_boundaries_and_domains_give_the_same(maps):
    edges = np.arange(0, LENGTH, DOMAIN) * SIZE
    lists = [
        pd.DataFrame({"chrom": "chr1", "start": edges - 95_000, "end": edges + 105_000})[1:],
        pd.DataFrame(
            {"chrom": "chr1", "start": edges, "end": edges + DOMAIN * SIZE, "name": "domain"}
        ),
    ]
    wide, domains = (pileup(map(cooler.Cooler, map(str, maps)), boundaries=one) for one in lists)
    assert list(wide.summary.enrichment) == pytest.approx([2, 1], rel=0.12)
    assert list(domains.summary.enrichment) == pytest.approx(list(wide.summary.enrichment), 0.02)


def test_features_keep_their_order_across_chromosomes(tmp_path):
    matrix = np.zeros((2 * LENGTH,) * 2, int)
    matrix[:LENGTH, :LENGTH] = reads(rates(20, dots=1))
    matrix[LENGTH:, LENGTH:] = reads(rates(20, dots=4))
    path = save_cool(tmp_path / "two.cool", matrix, {"a": LENGTH * SIZE, "b": LENGTH * SIZE})
    loops = pd.concat(bedpe(LOOPS[[n]], chrom) for n, chrom in enumerate("babzb"))
    features = pileup(path, loops=loops, labels=["x"]).features
    assert list(features.chrom1) == list("babb")
    assert list(features.enrichment_x > 2) == [True, False, True, True]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "either"),
        ({"loops": bedpe(LOOPS, "chrX")}, "no loops on the chromosomes"),
        ({"loops": bedpe(LOOPS + LENGTH)}, "assembly"),
        ({"loops": bedpe(LOOPS), "max_distance": "100kb"}, "100,000 bp or more"),
    ],
)
def test_refused(maps, tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        pileup(maps, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
