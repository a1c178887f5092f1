"""The `hicarn` command: one module for each verb."""

import os
import platform
import sys
import warnings

import platformdirs

from hicarn_jax.common.verbs import dispatch

_CACHE_SETTINGS = {
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.2",
    "JAX_COMPILATION_CACHE_MAX_SIZE": str(200 << 20),
}


def main() -> int:
    _keep_compiled_programs()
    return dispatch("hicarn", __name__, sys.argv[1:])


def _keep_compiled_programs() -> None:
    """Through the environment, so that help loads no JAX, and the user's own settings win."""
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    # The cache holds machine code, and the nodes of a cluster share a home but not a processor.
    folder = platformdirs.user_cache_path("hicarn-jax") / platform.node()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return
    for name, value in {"JAX_COMPILATION_CACHE_DIR": str(folder), **_CACHE_SETTINGS}.items():
        os.environ.setdefault(name, value)
    # A cache that is full, locked or damaged only costs a compilation.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
