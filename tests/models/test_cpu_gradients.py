import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen as nn

from hicarn_jax.models.cpu_gradients import convolve_3x3, product


def flax_convolution(x, kernel):
    return nn.Conv(5, (3, 3), use_bias=False).apply({"params": {"kernel": kernel}}, x)


@pytest.mark.parametrize(
    ("ours", "plain", "shape"),
    [(convolve_3x3, flax_convolution, (3, 3, 4, 5)), (product, jnp.matmul, (4, 5))],
)
def test_gradients_are_those_of_the_plain_operation(ours, plain, shape):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=size).astype(np.float32) for size in ((3, 6, 7, 4), shape)]
    found, expected = (
        jax.grad(lambda x, weights, f=f: jnp.sin(f(x, weights)).sum(), (0, 1))(*arrays)
        for f in (ours, plain)
    )
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)
