"""Settings for a whole process, which a command may make and a library should not."""

import atexit
import ctypes
import gc
import os
import platform

from hicarn_jax.common.threads import usable_cores

# glibc's numbers for M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_OPTIONS = {-1: 256 << 20, -3: 256 << 20, -8: 1}


def tune_process() -> None:
    """Call it before the heavy libraries load."""
    # Full collections, over all that imports have made, are a fifth of a small job's time.
    gc.set_threshold(2000, 20, 200)
    atexit.register(gc.freeze)
    # Large arrays are otherwise mapped afresh each time, which is a quarter of training's time,
    # and every thread hoards what it has freed.
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # LightGBM and Arrow, XLA, and TensorFlow would start a thread for each core of the node.
    for name in ("OMP_NUM_THREADS", "PJRT_NPROC", "TF_NUM_INTRAOP_THREADS"):
        os.environ.setdefault(name, str(usable_cores()))
