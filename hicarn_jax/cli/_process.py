"""Settings for the whole process, which the command may choose and a library may not."""

import ctypes
import os
import platform
import warnings

import platformdirs

_CACHE_SETTINGS = {
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.2",
    "JAX_COMPILATION_CACHE_MAX_SIZE": str(200 << 20),
}
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from malloc.h


def reuse_freed_memory() -> None:
    """For training: XLA allocates its work space at each step, and faulting it in is slow.

    glibc keeps blocks that large only in its main arena. Enhancing alone would gain less, and
    fragment the heap to nearly twice the size.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in (_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, 1 << 30):
            ctypes.CDLL(None).mallopt(option, value)


def keep_compiled_programs() -> None:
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
