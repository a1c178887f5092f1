"""Run train, predict, compare and genes on simulated tracks.

predtad demo
"""

from absl import flags

FLAGS = flags.FlagValues()
flags.DEFINE_integer("seed", 0, "Seeds the simulation.", lower_bound=0, flag_values=FLAGS)


def main(out_dir: str = "predtad-demo") -> None:
    from predtad.workflows.demo import run_demo

    run_demo(out_dir, seed=FLAGS.seed)
