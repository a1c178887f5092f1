"""Keep a random share of a map's reads, as shallower sequencing would have.

Example:
  hicarn downsample deep.mcool shallow.cool --ratio=16 --seed=1
"""

from absl import flags

from hicarn_jax.cli._flags import define_chroms, define_resolution, define_seed

FLAGS = flags.FlagValues()
flags.DEFINE_float("ratio", 16, "Keep each read with probability 1 / ratio.", flag_values=FLAGS)
define_seed(FLAGS)
define_resolution(FLAGS)
define_chroms(FLAGS)


def main(source: str, target: str) -> None:
    from hicarn_jax.io.thinned import downsample

    kept = downsample(source, target, **FLAGS.flag_values_dict())
    print(f"Wrote {target}: {kept:,} contacts.")
