"""Judge a map: scores, domains, loops, 3D structure, and the differences of two conditions.

>>> from hicarn_jax import analysis
>>> print(analysis.check("sample.mcool").verdict)  # doctest: +SKIP
"""

import importlib
from typing import TYPE_CHECKING, Any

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
    "build_structures": "analysis.structures",
    "call_loops": "analysis.loops",
    "call_tads": "analysis.tads",
    "check": "analysis.checking",
    "compare": "analysis.comparison",
    "compare_structures": "analysis.structures",
    "evaluate": "analysis.evaluation",
    "plot": "report.plotting",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"hicarn_jax.{_HOMES[name]}"), name)
