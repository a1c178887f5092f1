"""The `predtad` command: one module for each verb."""

import sys

from hicarn_jax.common.verbs import dispatch


def main() -> int:
    return dispatch("predtad", __name__, sys.argv[1:])
