import cooler
import numpy as np
import pandas as pd
import pytest

from hicarn_jax import InputError, open_map
from hicarn_jax.analysis import call_tads
from hicarn_jax.callers.domains.insulation import insulation_score
from hicarn_jax.callers.domains.topdom import concordance, topdom
from hicarn_jax.callers.loops.field import near
from hicarn_jax.contacts.band import Band, outer
from tests.maps import plain_rates, reads, save_cool, write_bands

EDGES = np.array([0, 40, 95, 130, 200, 260])


def blocks(coverage=1.0):
    """Five domains on a power law."""
    owner, bins = np.searchsorted(EDGES, np.arange(260), "right"), np.arange(260)
    rates = 3000 / (1 + abs(bins[:, None] - bins)) * np.where(owner[:, None] == owner, 3, 1)
    reads = np.random.default_rng(0).poisson(rates * np.outer(*[coverage * np.ones(260)] * 2))
    return Band.from_square(reads, 10_000, 200)


def test_both_methods_find_planted_domains(tmp_path):
    path = write_bands(tmp_path / "map.cool", {"I": blocks()})
    domains = call_tads(path).calls
    assert near(EDGES[:, None], np.unique(domains[["start", "end"]])[:, None] / 1e4, 0).all()
    assert (domains.start[1:].to_numpy() == domains.end[:-1]).all()
    boundaries = call_tads(path, method="insulation", window=200_000, min_strength=0.5).calls
    np.testing.assert_allclose(boundaries.start / 1e4, EDGES[1:-1], atol=1)


def test_a_dip_in_coverage_is_a_boundary_only_without_balancing(tmp_path):
    coverage = 1 - 0.6 * np.exp(-((np.arange(260) - 165) ** 2) / 50)
    path = write_bands(tmp_path / "map.cool", {"I": blocks(coverage)})
    options = {"method": "insulation", "window": 100_000, "min_strength": 0.5}
    for balance in (True, False):
        starts = call_tads(path, balance=balance, **options).calls.start / 1e4
        assert starts.between(160, 170).any() != balance


def test_a_files_own_weights_are_used(tmp_path):
    counts, weights = blocks().square(), np.random.default_rng(0).uniform(0.8, 1.25, 260)
    path = save_cool(tmp_path / "a.cool", counts, {"2": 2_600_000}, columns={"weight": weights})
    matrix = cooler.Cooler(str(path)).matrix()[:]
    score = call_tads(path, method="insulation", window="100kb").score
    at = score.start.to_numpy() // 10_000
    means = np.array([matrix[i - 10 : i, i + 1 : i + 11].mean() for i in at])
    np.testing.assert_allclose(score.score, np.log2(means / means.mean()), atol=1e-4)


def edges_of(path, method):
    calls = call_tads(path, method=method, window="100kb", min_strength=0.3).calls
    starts = calls.start[calls["name"] != "gap"].to_numpy() / 1e4
    return starts[starts > 0]


@pytest.mark.parametrize("method", ["topdom", "insulation"])
@pytest.mark.parametrize("fault", ["masked", "unmappable", "hot", "hot and balanced"])
def test_faulty_bins_make_no_boundaries(tmp_path, method, fault):
    counts, weights, bins = blocks().square(), np.ones(260), [20, 60, 61, 62, 94, 150, 170, 171]
    sound = save_cool(tmp_path / "b.cool", counts, {"1": 2_600_000}, columns={"weight": weights})
    if fault == "masked":
        weights[bins] = np.nan
    elif fault == "unmappable":
        counts[bins] = counts[:, bins] = 0
    else:
        counts[150, 165] = counts[165, 150] = 1e7
        weights[[150, 165]] = 0.03 if "balanced" in fault else 1
    path = save_cool(tmp_path / "a.cool", counts, {"1": 2_600_000}, columns={"weight": weights})
    found = edges_of(path, method)[:, None]
    assert near(EDGES[1:-1, None], found, 1).all()
    assert near(found, edges_of(sound, method)[:, None], 1).all()


def test_a_blacklist_masks_its_bins(tmp_path):
    counts = blocks().square()
    counts[150:153, 153:170] *= 6
    path = save_cool(tmp_path / "a.cool", counts, {"1": 2_600_000})
    repeat = pd.DataFrame({"chrom": ["chr1"], "start": [1_500_000], "end": [1_530_000]})
    for blacklist in (None, repeat):
        calls = call_tads(
            path, method="insulation", window="100kb", min_strength=0.3, blacklist=blacklist
        ).calls
        assert calls.start.between(1.4e6, 1.8e6).any() == (blacklist is None)


def test_a_long_masked_run_is_a_gap(tmp_path):
    weights = np.where(abs(np.arange(260) - 165) < 15, np.nan, 1)
    path = save_cool(
        tmp_path / "a.cool", blocks().square(), {"1": 2_600_000}, columns={"weight": weights}
    )
    gaps = call_tads(path).calls.query("name == 'gap'")
    assert gaps[["start", "end"]].to_numpy().tolist() == [[1_510_000, 1_800_000]]


@pytest.mark.parametrize(
    ("masked", "words"),
    [(260, "no weights, so coverage"), (200, "mask most bins"), (78, "masks 30% of 1")],
)
def test_missing_weights_are_told(hicarn, masked, words):
    weights = np.where(np.arange(260) < masked, np.nan, 1)
    save_cool("a.cool", blocks().square(), {"1": 2_600_000}, columns={"weight": weights})
    assert words in hicarn("tads", "a.cool", "a.bed")[2]


@pytest.mark.parametrize("method", ["topdom", "insulation"])
def test_a_captured_region_is_called_as_if_alone(tmp_path, method):
    inside = abs(np.arange(600) - 299.5) < 100
    ends = inside[:, None] * 1 + inside
    counts = reads(plain_rates(600, 60, domain=50) * np.array([0.0004, 0.15, 1])[ends])
    whole, alone = (
        edges_of(save_cool(tmp_path / "a.cool", one, {"X": 6_000_000}), method)
        for one in (counts, counts * (ends == 2))
    )
    np.testing.assert_array_equal(whole, alone)
    assert near(np.array([[250], [300], [350]]), whole[:, None], 1).all()


def test_too_few_reads_give_no_calls(tmp_path):
    path = save_cool(tmp_path / "a.cool", reads(plain_rates(600, 0.05)), {"1": 6_000_000})
    with pytest.raises(InputError, match="too few reads"):
        call_tads(path)
    assert len(call_tads(path, method="insulation", window="1M").calls) <= 1


def test_topdom_on_two_blocks_by_hand():
    counts = np.where(np.equal.outer(*[np.arange(16) < 7] * 2), 9.0, 1.0)
    parts = topdom(Band.from_square(counts, 10_000, 7), 3)
    # Bin 6's square is all across the edge; 5's and 7's have one line of three inside a block.
    third, two_thirds = (9 + 2) / 3, (18 + 1) / 3
    assert parts.signal[3:10] == pytest.approx([9, two_thirds, third, 1, third, two_thirds, 9])
    assert parts.domains.tolist() == [[0, 7], [7, 16]]


def test_insulation_on_two_blocks_by_hand():
    counts = np.where(np.equal.outer(*[np.arange(10) < 5] * 2), 8.0, 2.0)
    score = insulation_score(Band.from_square(counts, 10_000, 5), 2)
    # The mean of the four pixels across each of bins 2 to 7; theirs is 5.
    assert score[2:8] == pytest.approx(np.log2(np.array([8, 5, 2, 2, 5, 8]) / 5))


def test_no_insulation_score_at_the_ends_or_across_a_gap():
    mappable = (np.arange(260) < 100) | (np.arange(260) >= 130)
    score = insulation_score(Band(blocks().counts * outer(mappable, 200), 10_000), 10)
    unscored = [*range(10), *range(95, 135), *range(250, 260)]
    assert np.flatnonzero(np.isnan(score)).tolist() == unscored


def test_concordance_by_hand():
    assert concordance(EDGES, EDGES) == pytest.approx(1)
    assert concordance(np.array([0, 9]), np.array([0, 9])) == 1
    assert concordance(np.array([0, 9]), np.array([0, 3, 9])) == pytest.approx(0)
    # Overlaps of 4, 2 and 4, between parts of 4 and 6, and of 6 and 4.
    by_hand = 16 / 24 + 4 / 36 + 16 / 24 - 1
    assert concordance(np.array([0, 4, 10]), np.array([0, 6, 10])) == pytest.approx(by_hand)


def test_command_with_scaffolds_and_an_empty_chromosome(hicarn, tmp_path):
    tiny, empty = blocks().crop(0, 5), Band(np.zeros((300, 200), np.float32), 10_000)
    bands = {"empty": empty, "2L": blocks(), **{f"scaffold{n}": tiny for n in range(300)}}
    path = write_bands(tmp_path / "map.cool", bands)
    status, _, errors = hicarn("tads", path, "out.bed", "--method=insulation", "--window=200000")
    assert (status, len(errors.splitlines())) == (0, 2)
    assert "293 more" in errors
    assert "no weights" in errors
    written = pd.read_csv("out.bed", sep="\t", header=None)
    assert set(written[0]) == {"2L"}
    assert (written[4] >= 0.1).all()
    assert len(pd.read_csv("out.bedGraph", sep="\t", header=None)) == 260 - 2 * 20


def test_scale_does_not_matter(simulated, tmp_path):
    band = open_map(simulated.rates).band("chr1", 200)
    calls = [
        call_tads(
            write_bands(tmp_path / "map.cool", {"1": Band(band.counts * scale, 10_000)})
        ).calls
        for scale in (1, 2.0**-14)
    ]
    pd.testing.assert_frame_equal(*calls)


@pytest.mark.parametrize("form", [iter, np.array])
def test_chromosomes_may_come_in_any_iterable(simulated, form):
    assert set(call_tads(simulated.deep, chroms=form(["chr2", "2"])).calls.chrom) == {"chr2"}
