"""The test itself, on counts whose truth is known."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from hicarn_jax.conditions.differences import decided, differences, q_values
from hicarn_jax.conditions.variation import Levels, Variation
from hicarn_jax.contacts.pileup import Pileup, Stencil

STENCIL = Stencil.of_loops(10_000)
COUNT = 4000


def outcome(sides, reads, spread, changed):
    """The second half are controls. A share of the loops is `changed` from 3-fold to none."""
    rng, sides = np.random.default_rng(0), np.array(sides)
    control = np.arange(COUNT) >= COUNT // 2
    lost = np.arange(COUNT) < changed * COUNT / 2
    expected = reads * rng.lognormal(0, 0.7, (COUNT, 1)) * [1, 40]
    pixels, pileups = np.tile(STENCIL.masks.sum(axis=(1, 2)), (COUNT, 1)), []
    for side in sides:
        folds = np.where(control | (lost & (side == 1)), 1, 3) * rng.lognormal(0, spread, COUNT)
        counts = rng.poisson(expected * np.column_stack([folds, np.ones(COUNT)]))
        pileups.append(Pileup(STENCIL, None, None, counts, expected, None, pixels))
    levels, relief = Levels.of(pileups, 1.0), np.where(control, 0, 4 / 9)
    variation = Variation.of(levels, relief, sides, control)
    table = differences(levels, relief, variation, sides, STENCIL)[~control].dropna()
    return decided(table, 0.1).assign(lost=lost[table.index]), variation


@pytest.mark.parametrize("sides", [(0, 1), (0, 0, 1, 1), (0, 1, 1, 1)])
@pytest.mark.parametrize(("reads", "spread"), [(4, 0), (100, 0.2)])
def test_the_false_discovery_rate_holds(sides, reads, spread):
    table, variation = outcome(sides, reads, spread, 0.3)
    assert variation.constant == pytest.approx(spread, abs=0.08)
    assert table.differs[table.lost].mean() > 0.2
    assert table.lost[table.differs].mean() >= 0.9
    assert outcome(sides, reads, spread, 0)[0].differs.sum() <= 2


def test_q_is_benjamini_and_hochbergs_within_a_direction():
    p = np.random.default_rng(0).beta(0.3, 2, 40)
    signs = np.resize([1, -1], 40)
    expected = false_discovery_control(np.where(signs > 0, p, 1))
    np.testing.assert_allclose(q_values(p, signs)[signs > 0], expected[signs > 0])
