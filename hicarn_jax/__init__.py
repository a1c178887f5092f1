"""Enhance shallow Hi-C maps.

>>> import hicarn_jax
>>> hicarn_jax.enhance("shallow.mcool", "enhanced.mcool")  # doctest: +SKIP
"""

from typing import TYPE_CHECKING

from hicarn_jax.common.lazy import lazy_names
from hicarn_jax.common.version import __version__ as __version__

# Imported on first use, so that `hicarn --help` and `predtad` load no JAX.
if TYPE_CHECKING:
    from hicarn_jax.analysis.demo import run_demo as run_demo
    from hicarn_jax.common.errors import InputError as InputError
    from hicarn_jax.config import default_config as default_config
    from hicarn_jax.contacts.band import Band as Band
    from hicarn_jax.contacts.bins import Bins as Bins
    from hicarn_jax.contacts.contact_map import ContactMap as ContactMap
    from hicarn_jax.contacts.provenance import Adaptation as Adaptation
    from hicarn_jax.contacts.provenance import Enhancement as Enhancement
    from hicarn_jax.inference.enhance_file import enhance as enhance
    from hicarn_jax.inference.enhance_matrix import enhance_array as enhance_array
    from hicarn_jax.inference.enhancer import Enhancer as Enhancer
    from hicarn_jax.io.read import open_map as open_map
    from hicarn_jax.io.thinned import downsample as downsample
    from hicarn_jax.simulation.files import Simulation as Simulation
    from hicarn_jax.simulation.files import simulate as simulate
    from hicarn_jax.training.checkpoint import Checkpoint as Checkpoint
    from hicarn_jax.training.checkpoint import Description as Description
    from hicarn_jax.training.checkpoint import load_checkpoint as load_checkpoint
    from hicarn_jax.training.loop import train_and_evaluate as train_and_evaluate
    from hicarn_jax.training.torch_weights import import_weights as import_weights

__getattr__, __dir__, __all__ = lazy_names(__file__)
