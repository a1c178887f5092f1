"""Average each map around a list of loops or boundaries, and say how strong they are.

This still works when a map is too shallow to judge any single feature.

Example:
  hicarn pileup wild_type.mcool knockout.mcool --loops=loops.bedpe --out=piles
"""

from absl import flags

from hicarn_jax.cli._flags import define_labels, define_out, define_scope, define_seed, require
from hicarn_jax.common.lengths import define_length

FLAGS = flags.FlagValues()
define_out(FLAGS, "The folder for the tables, pileup.png and report.html.")
flags.DEFINE_string("loops", None, "A BEDPE of loops. Give this or --boundaries.", FLAGS)
flags.DEFINE_string("boundaries", None, "A BED of boundaries, or of domains.", FLAGS)
define_labels(FLAGS)
define_length(FLAGS, "window", None, "The insulation window, for boundaries. By default 200kb.")
define_scope(FLAGS)
define_seed(FLAGS)


def main(*maps: str) -> None:
    require(FLAGS, out="piles")
    from hicarn_jax.analysis.piling_up import pileup

    summary = pileup(maps, **FLAGS.flag_values_dict()).summary
    print(summary.to_string(index=False, float_format="{:.2f}".format))
    print(f"Wrote {FLAGS.out}/report.html, and the tables beside it.")
