"""Wall time and peak memory of a command."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

# A child inherits its parent's peak memory, so the command is started from a bare interpreter.
_WAITER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(*command: str | os.PathLike[str]) -> Cost:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _WAITER, *command], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, int(done.stdout) * unit / 1e9)


def hicarn(*arguments: str | os.PathLike[str]) -> Cost:
    return measure(sys.executable, "-m", "hicarn_jax", *arguments)
