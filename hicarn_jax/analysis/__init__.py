"""Judge a map: scores, domains, loops, 3D structure, and the differences of two conditions.

>>> from hicarn_jax import analysis
>>> print(analysis.check("sample.mcool").verdict)  # doctest: +SKIP
"""

from typing import TYPE_CHECKING

from hicarn_jax.common.lazy import lazy_names

if TYPE_CHECKING:
    from hicarn_jax.analysis.checking import check as check
    from hicarn_jax.analysis.comparison import compare as compare
    from hicarn_jax.analysis.evaluation import evaluate as evaluate
    from hicarn_jax.analysis.loops import call_loops as call_loops
    from hicarn_jax.analysis.structures import build_structures as build_structures
    from hicarn_jax.analysis.structures import compare_structures as compare_structures
    from hicarn_jax.analysis.tads import call_tads as call_tads
    from hicarn_jax.report.plotting import plot as plot

# Imported on first use: calling domains should not wait for JAX or matplotlib.
_HOMES = {
    "build_structures": "structures",
    "call_loops": "loops",
    "call_tads": "tads",
    "check": "checking",
    "compare": "comparison",
    "compare_structures": "structures",
    "evaluate": "evaluation",
    "plot": ".report.plotting",
}

__getattr__, __dir__, __all__ = lazy_names(__name__, _HOMES)
