"""Draw a region of one or more maps, with domains, loops, tracks and genes.

Examples:
  hicarn plot shallow.mcool enhanced.mcool --region=chr4:40M-42M --call --out=region.png
  hicarn plot wt.mcool ko.mcool --region=chr4:40M-43M --layout=triangle \\
      --tracks=CTCF=ctcf.bw,insulation=wt.bedGraph --genes=genes.gtf.gz --out=locus.pdf
"""

from absl import flags

from hicarn_jax.cli._flags import (
    define_labels,
    define_max_distance,
    define_out,
    define_resolution,
    require,
)

FLAGS = flags.FlagValues()
flags.DEFINE_string("region", None, "As in chr4:40M-42M, or chr4. Required.", flag_values=FLAGS)
define_out(FLAGS, "The picture: .png, .pdf, .svg or .jpg.")
flags.DEFINE_string(
    "layout",
    "square",
    "square (side by side), triangle (along the genome), or split (two maps on either side of "
    "one diagonal).",
    flag_values=FLAGS,
)
flags.DEFINE_string(
    "values",
    "contacts",
    "contacts, oe (observed over expected), or ratio (log2 of the second map over the first, at "
    "one depth).",
    flag_values=FLAGS,
)
flags.DEFINE_multi_string(
    "tracks",
    [],
    "Rows to draw beneath, as LABEL=FILE,... or FILE: bigWig, bedGraph, peaks or BEDPE.",
    flag_values=FLAGS,
)
flags.DEFINE_string("genes", None, "A GTF, refFlat, BED or table of genes.", flag_values=FLAGS)
flags.DEFINE_list("tads", None, "A BED file for all the maps, or one for each.", flag_values=FLAGS)
flags.DEFINE_list("loops", None, "A BEDPE file for all, or one for each.", flag_values=FLAGS)
flags.DEFINE_bool(
    "call", False, "Call in each map the domains and loops that no file gives.", flag_values=FLAGS
)
define_labels(FLAGS)
flags.DEFINE_string("title", "", "Written above the figure.", flag_values=FLAGS)
flags.DEFINE_bool(
    "balance", False, "Use each file's weights, or else even out its coverage.", flag_values=FLAGS
)
define_resolution(FLAGS)
define_max_distance(FLAGS, "A triangle's height. By default all of it, or the enhanced band.")
flags.DEFINE_float("vmax", None, "The top of the colour scale.", flag_values=FLAGS)
flags.DEFINE_string("cmap", None, "A Matplotlib colour map, such as Reds.", flag_values=FLAGS)
flags.DEFINE_integer("dpi", 200, "Dots per inch.", flag_values=FLAGS)


def main(*maps: str) -> None:
    require(FLAGS, region="chr4:40M-42M", out="region.png")
    from hicarn_jax.analysis.plotting import plot

    plot(maps, **FLAGS.flag_values_dict())
    print(f"Wrote {FLAGS.out}.")
