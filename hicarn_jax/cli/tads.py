"""Call TopDom's domains, or insulation boundaries with their strengths.

For TARGET x.bed, each bin's score goes to x.bedGraph.

Example:
  hicarn tads enhanced.mcool domains.bed
  hicarn tads enhanced.mcool boundaries.bed --method=insulation --window=500000
"""

from pathlib import Path

from absl import flags

from hicarn_jax.cli._flags import define_blacklist, define_chroms, define_resolution
from hicarn_jax.common.lengths import define_length

FLAGS = flags.FlagValues()
flags.DEFINE_enum(
    "method", "topdom", ["topdom", "insulation"], "topdom or insulation.", flag_values=FLAGS
)
define_length(FLAGS, "window", None, "By default 100kb for topdom, and 500kb for insulation.")
define_length(
    FLAGS, "delta_span", None, "For insulation: the span of the score's slope. By default 200kb."
)
flags.DEFINE_float(
    "min_strength", 0.1, "For insulation: leave out weaker boundaries.", flag_values=FLAGS
)
flags.DEFINE_bool(
    "balance",
    True,
    "Use the file's weights, or else even out coverage. --nobalance takes the values as stored.",
    flag_values=FLAGS,
)
define_resolution(FLAGS)
define_chroms(FLAGS)
define_blacklist(FLAGS)


def main(source: str, target: str) -> None:
    from hicarn_jax.callers.domains.calling import call_tads

    calls = call_tads(source, target, **FLAGS.flag_values_dict()).calls
    name, plural = ("domain", "domains") if FLAGS.method == "topdom" else ("boundary", "boundaries")
    print(
        f"Wrote {(calls['name'] == name).sum():,} {plural} to {target}, and the score to "
        f"{Path(target).with_suffix('.bedGraph')}."
    )
