"""Judge a map: scores, domains, loops, 3D structure, and the differences of two conditions.

>>> from hicarn_jax import analysis
>>> print(analysis.check("sample.mcool").verdict)  # doctest: +SKIP
"""

from typing import TYPE_CHECKING

from hicarn_jax.common.lazy import lazy_names

if TYPE_CHECKING:
    from hicarn_jax.analysis.checking import check as check
    from hicarn_jax.analysis.comparing import compare as compare
    from hicarn_jax.analysis.evaluating import evaluate as evaluate
    from hicarn_jax.analysis.piling_up import pileup as pileup
    from hicarn_jax.analysis.plotting import plot as plot
    from hicarn_jax.callers.domains.calling import call_tads as call_tads
    from hicarn_jax.callers.loops.calling import call_loops as call_loops
    from hicarn_jax.callers.structure.building import build_structures as build_structures
    from hicarn_jax.callers.structure.building import compare_structures as compare_structures

# Imported on first use: calling domains should not wait for JAX or matplotlib.
_HOMES = {
    "build_structures": ".callers.structure.building",
    "call_loops": ".callers.loops.calling",
    "call_tads": ".callers.domains.calling",
    "check": "checking",
    "compare": "comparing",
    "compare_structures": ".callers.structure.building",
    "evaluate": "evaluating",
    "pileup": "piling_up",
    "plot": "plotting",
}

__getattr__, __dir__, __all__ = lazy_names(__name__, _HOMES)
