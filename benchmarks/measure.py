"""Wall time, CPU time and peak memory of a command."""

import os
import subprocess
import sys
from typing import NamedTuple

# A child inherits its parent's peak memory, so the command is started from a bare interpreter.
_WAITER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(*command: str | os.PathLike[str]) -> Cost:
    done = subprocess.run([sys.executable, "-c", _WAITER, *command], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    printed, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, cpu_seconds, peak = map(float, figures.split())
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, cpu_seconds, peak * unit / 1e9, printed)


def hicarn(*arguments: str | os.PathLike[str]) -> Cost:
    return measure(sys.executable, "-m", "hicarn_jax", *arguments)


def predtad(*arguments: str | os.PathLike[str]) -> Cost:
    return measure(sys.executable, "-m", "predtad", *arguments)
