"""Wall time, CPU time and peak memory of a command."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hicarn_jax.common.threads import usable_cores

_CLONE, _LAST_RELEASE = Path(__file__).parent.parent, "20fe1cf"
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


def released(folder: Path, *arguments: str | os.PathLike[str]) -> Cost:
    """As `hicarn`, by release 0.1.0, which is unpacked into `folder`. Paths must be absolute."""
    checkout = folder / _LAST_RELEASE
    if not checkout.exists():
        checkout.mkdir()
        archive = subprocess.check_output(["git", "archive", _LAST_RELEASE], cwd=_CLONE)
        subprocess.run(["tar", "x"], input=archive, cwd=checkout, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", checkout], check=True)
    return measure("env", "-C", checkout, sys.executable, "-m", "hicarn_jax", *arguments)


@contextlib.contextmanager
def busy_machine() -> Iterator[None]:
    """Twice as many spinning processes as there are cores."""
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(2 * usable_cores())]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def predtad(*arguments: str | os.PathLike[str]) -> Cost:
    return measure(sys.executable, "-m", "predtad", *arguments)
