"""The allocator, the collector and the thread pools of a whole process."""

import atexit
import ctypes
import gc
import os
import platform

from hicarn_jax.common.threads import usable_cores

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# glibc's numbers for M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_OPTIONS = {-1: 256 << 20, -3: 256 << 20, -8: 1}


def tune_process() -> None:
    """For a command, before the heavy libraries load. A library leaves all this alone."""
    # Full collections, over all that imports have made, are a fifth of a small job's time.
    gc.set_threshold(2000, 20, 200)
    atexit.register(gc.freeze)
    # Large arrays are otherwise mapped afresh each time, which is a quarter of training's time,
    # and every thread hoards what it has freed.
    if _GLIBC:
        for option, value in _MALLOC_OPTIONS.items():
            _GLIBC.mallopt(option, value)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # LightGBM and Arrow, XLA, and TensorFlow would start a thread for each core of the node.
    for name in ("OMP_NUM_THREADS", "PJRT_NPROC", "TF_NUM_INTRAOP_THREADS"):
        os.environ.setdefault(name, str(usable_cores()))


def return_free_memory() -> None:
    """Arrays of ever-changing sizes leave holes in the heap, which would add up over a genome."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
