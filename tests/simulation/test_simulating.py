import cooler
import numpy as np
import pandas as pd
import pytest

from hicarn_jax import InputError, simulate
from tests.maps import load_cool


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("sim") / "sim.cool", megabases=(12, 2.345), depth=20)


@pytest.fixture(scope="module")
def rates(files):
    return load_cool(files.rates)[:1200, :1200]


def test_reads_are_poisson_draws_from_the_true_rates(files, rates):
    assert cooler.Cooler(str(files.counts)).chromsizes.to_dict() == {"chr1": 12e6, "chr2": 2345e3}
    counts = load_cool(files.counts)
    near = rates > 0.5
    scores = (counts[:1200, :1200][near] - rates[near]) / np.sqrt(rates[near])
    assert (scores.mean(), scores.var()) == pytest.approx((0, 1), abs=0.02)
    assert counts[:1200, 1200:].any()
    assert np.triu(counts[:1200, :1200], 300).any()
    assert not counts[:1200][~rates.any(axis=1)].any()


def test_decay_coverage_and_gaps(rates):
    means = [np.diagonal(rates, separation).mean() for separation in (1, 10, 100, 250)]
    assert means == sorted(means, reverse=True)
    assert means[1] == pytest.approx(20, rel=0.1)
    totals = rates.sum(axis=0)
    assert (totals == 0).any()
    assert totals[totals > 0].std() / totals.mean() > 0.15


def test_the_listed_domains_and_loops_are_in_the_map(files, rates):
    domains = pd.read_csv(files.domains, sep="\t", header=None).set_index(0).loc["chr1"]
    assert set(domains[3]) == {"level0", "level1", "level2"}
    edges = domains[domains[3] == "level0"][1].to_numpy()[1:] // 10_000
    across, inside = (
        np.mean([rates[at - 8 : at, at : at + 8].mean() for at in places])
        for places in (edges, edges - 12)
    )
    assert inside > 1.3 * across
    loops = pd.read_csv(files.loops, sep="\t", header=None).set_index(0).loc["chr1"]
    first, second = loops[1] // 10_000, loops[4] // 10_000
    assert len(loops) > 20
    assert np.median(rates[first, second] / (rates[first + 3, second - 3] + 1e-9)) > 1.5


def test_the_seed_and_the_number_of_contacts(tmp_path):
    def counts(seed):
        made = simulate(tmp_path / "a.cool", megabases=(4, 3), contacts=1e5, rates=False, seed=seed)
        return np.triu(load_cool(made.counts))

    first = counts(1)
    assert first.sum() == pytest.approx(1e5, rel=0.1)
    np.testing.assert_array_equal(counts(1), first)
    assert (counts(2) != first).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 0}, "positive"),
        ({"depth": 1e9}, "limit"),
        ({"megabases": [1e5]}, "limit"),
        ({"resolution": 10}, "limit"),
    ],
)
def test_refusals(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        simulate(tmp_path / "a.cool", **options)
    assert not list(tmp_path.iterdir())
