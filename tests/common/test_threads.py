"""Threads: how many there are, and that they may read one file at once."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hicarn_jax import open_map, simulate

POOLS = """
import sys, threadpoolctl
from hicarn_jax.common import process, threads
if sys.argv[1] == "command":
    process.tune_process()
import lightgbm
if sys.argv[1] == "library":
    threads.limited_threads()
print({(pool["user_api"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()})
"""


def test_a_hic_file_reads_the_same_from_several_threads(tmp_path):
    path = simulate(tmp_path / "a.hic", megabases=[2] * 12, depth=1, rates=False).counts

    def totals(mapper):
        # Opened anew, because blocks that were read before are cached.
        contacts = open_map(path)
        return list(
            mapper(lambda c: sum(p.value.sum() for p in contacts.pixels(c)), contacts.bins.sizes)
        )

    expected = totals(map)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            assert totals(pool.map) == expected


@pytest.mark.slow
@pytest.mark.parametrize("caller", ["command", "library"])
def test_thread_pools_keep_to_a_share_that_is_less_than_the_machine(caller):
    # joblib takes this as it does a container's quota.
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    environment["LOKY_MAX_CPU_COUNT"] = "1"
    pools = subprocess.check_output([sys.executable, "-c", POOLS, caller], env=environment)
    assert ast.literal_eval(pools.decode()) == {("blas", 1), ("openmp", 1)}
