"""Judge a map: scores, domains, loops, 3D structure, and the differences of two conditions.

>>> from hicarn_jax import analysis
>>> print(analysis.check("sample.mcool").verdict)  # doctest: +SKIP
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hicarn_jax.analysis.checking import check as check
    from hicarn_jax.analysis.tads import call_tads as call_tads

# Imported on first use: calling domains should not wait for JAX or matplotlib.
_HOMES = {
    "call_tads": "analysis.tads",
    "check": "analysis.checking",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"hicarn_jax.{_HOMES[name]}"), name)
