"""The verbs that read maps: quality, domains, loops, structure, conditions and figures.

>>> from hicarn_jax import analysis
>>> print(analysis.check("sample.mcool").verdict)  # doctest: +SKIP
"""

from typing import TYPE_CHECKING

from hicarn_jax.common.lazy import lazy_names

# Imported on first use: calling domains should not wait for JAX or matplotlib.
if TYPE_CHECKING:
    from hicarn_jax.analysis.checking import check as check
    from hicarn_jax.analysis.comparing import compare as compare
    from hicarn_jax.analysis.evaluating import evaluate as evaluate
    from hicarn_jax.analysis.piling_up import pileup as pileup
    from hicarn_jax.analysis.plotting import plot as plot
    from hicarn_jax.callers.domains.calling import Tads as Tads
    from hicarn_jax.callers.domains.calling import call_tads as call_tads
    from hicarn_jax.callers.loops.calling import Loops as Loops
    from hicarn_jax.callers.loops.calling import call_loops as call_loops
    from hicarn_jax.callers.structure.building import Structures as Structures
    from hicarn_jax.callers.structure.building import build_structures as build_structures
    from hicarn_jax.callers.structure.building import compare_structures as compare_structures
    from hicarn_jax.callers.structure.pdb import Structure as Structure
    from hicarn_jax.conditions.comparison import Comparison as Comparison
    from hicarn_jax.conditions.pileups import Pileups as Pileups
    from hicarn_jax.evaluation.checking import Check as Check
    from hicarn_jax.evaluation.gain import Gain as Gain
    from hicarn_jax.evaluation.score_tables import Evaluation as Evaluation

__getattr__, __dir__, __all__ = lazy_names(__file__)
