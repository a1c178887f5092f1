"""Build the 3D structure of a region, by 3DMax, and compare it with another.

For TARGET x.pdb, each structure's alpha, fit and correlations go to x.tsv.

Example:
  hicarn structure enhanced.mcool model.pdb --region=chr4:40M-42M
  hicarn structure enhanced.mcool models.pdb --region=chr4 --split=2000000 --against=deep.mcool
"""

from absl import flags

from hicarn_jax.cli._flags import define_max_distance, define_resolution, require
from hicarn_jax.common.lengths import define_length

FLAGS = flags.FlagValues()
flags.DEFINE_multi_string(
    "region", None, "As in chr4:40M-42M. Required, and may be repeated.", flag_values=FLAGS
)
define_length(FLAGS, "split", None, "Cut regions into pieces of this length, as in 2M.")
flags.DEFINE_string(
    "against", None, "Another map, or a .pdb from this verb, to compare with.", flag_values=FLAGS
)
flags.DEFINE_float(
    "alpha",
    None,
    "Distances are contacts to the power -alpha. By default the best fit from 0.1 to 2.",
    flag_values=FLAGS,
)
flags.DEFINE_bool(
    "balance",
    True,
    "Use the file's weights, or else even out the coverage of neighbouring bins.",
    flag_values=FLAGS,
)
define_max_distance(
    FLAGS, "Use contacts closer than this. By default all, or all that are enhanced."
)
define_resolution(FLAGS)


def main(source: str, target: str) -> None:
    require(FLAGS, region="chr4:40M-42M")
    from hicarn_jax.callers.structure.building import build_structures

    table = build_structures(source, target, **FLAGS.flag_values_dict()).table
    print(table.to_string(index=False, float_format="{:.3f}".format, max_rows=60))
    print(f"Wrote {len(table)} structure(s) to {target}.")
