"""Enhance a simulated map, and draw it before and after, beside the truth.

Example:
  hicarn demo demo
"""

from absl import flags

from hicarn_jax.cli._flags import define_seed

FLAGS = flags.FlagValues()
define_seed(FLAGS)


def main(folder: str = "demo") -> None:
    from hicarn_jax.analysis.demo import run_demo

    print(f"Open {run_demo(folder, seed=FLAGS.seed)}. The simulated maps are beside it.")
