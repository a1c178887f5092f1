"""Maps with hot pixels, duplicates and pull-down."""

import dataclasses

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax import InputError, enhance_array
from tests.maps import duplicated, load_cool, plain_rates, reads, save_cool, true_rates


def scored(length):
    return np.triu(np.tril(np.ones((length, length), bool), 199), 2)


@pytest.mark.parametrize("value", [300, 10**6])
def test_a_hot_pixel_stays_and_moves_nothing_else(enhancer, value):
    counts = reads(true_rates(300, depth=4))
    clean = enhance_array(counts, model=enhancer)
    counts[120, 160] = counts[160, 120] = clean[120, 160] = clean[160, 120] = value
    np.testing.assert_allclose(enhance_array(counts, model=enhancer), clean, rtol=0.05)


def test_duplicates_are_not_taken_for_structure(enhancer, tmp_path):
    truth = true_rates(700, depth=3)
    molecules, pixels = reads(truth), scored(700) & (truth > 0)
    source = save_cool(tmp_path / "a.cool", duplicated(molecules, 2), {"1": 7_000_000})
    record = hicarn_jax.enhance(source, tmp_path / "b.cool", model=enhancer, uncertainty=True)
    assert record.scatter == pytest.approx(3, rel=0.1)
    rates, errors = enhance_array(load_cool(source), model=enhancer, uncertainty=True)
    np.testing.assert_allclose(load_cool(tmp_path / "b.cool"), rates, rtol=1e-4)
    misfit, least = (
        ((one - truth)[pixels] ** 2 / truth[pixels]).mean()
        for one in (rates / 2, enhance_array(molecules, model=enhancer))
    )
    # Uneven copies cost a third of the information, and no more.
    assert misfit < 1.5 * least
    assert 0.85 < (abs(rates - 2 * truth) <= 1.645 * errors)[pixels].mean() < 0.97


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pulled", "levels"),
    [
        (np.random.default_rng(2).random(400) < 0.07, [0.02, 1, 2]),
        (abs(np.arange(400) - 200) < 60, [0.001, 0.15, 1]),
    ],
    ids=["baits", "region"],
)
def test_a_pull_down_keeps_its_rates(enhancer, pulled, levels):
    ends = pulled[:, None] * 1 + pulled
    truth = plain_rates(400, 30) * np.array(levels)[ends]
    rates = enhance_array(reads(truth), model=enhancer)
    for count in range(3):
        pixels = scored(400) & (ends == count)
        assert rates[pixels].sum() == pytest.approx(truth[pixels].sum(), rel=0.1)
    assert np.quantile(abs(np.log(rates[pixels] / truth[pixels])), 0.9) < 0.2
    with pytest.raises(InputError, match="capture Hi-C"):
        enhance_array(reads(truth), model="hicarn1")


def test_a_models_range_comes_from_its_checkpoint(enhancer, small, caplog):
    renamed = hicarn_jax.Enhancer(dataclasses.replace(enhancer.checkpoint, name="mine"))
    renamed.check_resolution(1000)
    with pytest.raises(InputError, match="1000 to 100000 bp"):
        renamed.check_resolution(200_000)
    enhance_array(small.matrix, model=enhancer)
    assert not caplog.messages
    enhance_array(reads(small.rates * 1000), model=enhancer)
    assert "was trained at 0.005 to" in caplog.text
