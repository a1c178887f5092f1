"""The `hicarn` command: one module for each verb."""

import sys

from hicarn_jax.common.verbs import dispatch


def main() -> int:
    return dispatch("hicarn", __name__, sys.argv[1:])
