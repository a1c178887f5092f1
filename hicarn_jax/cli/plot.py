"""Draw a region of one or more maps side by side, with domains and loops.

Domains are outlined above the diagonal, and loops are ringed below it.

Example:
  hicarn plot shallow.mcool enhanced.mcool --region=chr4:40M-42M --call --out=region.png
"""

from absl import flags

from hicarn_jax.cli._flags import define_labels, define_out, define_resolution, require

FLAGS = flags.FlagValues()
flags.DEFINE_string("region", None, "As in chr4:40M-42M, or chr4. Required.", flag_values=FLAGS)
define_out(FLAGS, "The picture: .png, .pdf, .svg or .jpg.")
flags.DEFINE_list("tads", None, "A BED file for all the maps, or one for each.", flag_values=FLAGS)
flags.DEFINE_list("loops", None, "A BEDPE file for all, or one for each.", flag_values=FLAGS)
flags.DEFINE_bool(
    "call", False, "Call in each map the domains and loops that no file gives.", flag_values=FLAGS
)
define_labels(FLAGS)
flags.DEFINE_bool(
    "balance", False, "Use each file's weights, or else even out its coverage.", flag_values=FLAGS
)
define_resolution(FLAGS)
flags.DEFINE_integer("dpi", 200, "Dots per inch.", flag_values=FLAGS)


def main(*maps: str) -> None:
    require(FLAGS, region="chr4:40M-42M", out="region.png")
    from hicarn_jax.analysis.plotting import plot

    plot(maps, **FLAGS.flag_values_dict())
    print(f"Wrote {FLAGS.out}.")
