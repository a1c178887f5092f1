"""The `hicarn` command: one module for each verb."""

import sys

from hicarn_jax.cli._process import keep_compiled_programs
from hicarn_jax.common.verbs import dispatch


def main() -> int:
    keep_compiled_programs()
    return dispatch("hicarn", __name__, sys.argv[1:])
