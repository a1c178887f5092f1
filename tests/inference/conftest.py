import types
import warnings

import cooler
import numpy as np
import pytest
from scipy.linalg import block_diag

import hicarn_jax
from tests.maps import load_cool, reads, save_cool, true_rates


@pytest.fixture
def enhance(enhancer, tmp_path):
    """Enhances to a cooler, and gives its matrix."""

    def run(source, **options):
        hicarn_jax.enhance(source, tmp_path / "out.cool", model=enhancer, progress=False, **options)
        return load_cool(tmp_path / "out.cool")

    return run


@pytest.fixture(scope="session")
def genome(tmp_path_factory):
    """A chromosome of two strips with a gap, a short one, an empty one and a tiny contig."""
    sizes = {"2L": 11_995_000, "X": 1_500_000, "Y": 600_000, "contig": 120_000}
    rates = block_diag(
        *(true_rates(-(-size // 10_000), depth=4, seed=size) for size in sizes.values())
    )
    rates += 0.01
    for empty in (np.s_[500:530], np.s_[77], np.s_[1350:1410]):
        rates[empty] = rates[:, empty] = 0
    matrix = reads(rates)
    path = save_cool(tmp_path_factory.mktemp("genome") / "in.cool", matrix, sizes, assembly="dm6")
    with warnings.catch_warnings(action="ignore"):  # of the empty chromosome
        weights, _ = cooler.balance_cooler(cooler.Cooler(str(path)), store=True, max_iters=30)
    return types.SimpleNamespace(
        path=path, sizes=sizes, rates=rates, matrix=matrix, weights=weights
    )


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    rates = true_rates(120, depth=4)
    path = tmp_path_factory.mktemp("small") / "in.cool"
    matrix = reads(rates)
    return types.SimpleNamespace(
        path=save_cool(path, matrix, {"chr1": 1_200_000}), rates=rates, matrix=matrix
    )
