"""Find what differs between two conditions: overall, and for each loop and boundary.

FIRST (A) and SECOND (B) are raw maps, one for each library, parted by commas. A difference is
judged against the variation between replicates, or with one map a side, against control positions.

Example:
  hicarn compare wt1.mcool,wt2.mcool ko1.mcool,ko2.mcool --labels=WT,KO --out=changes
"""

from absl import flags

from hicarn_jax.cli._flags import (
    define_blacklist,
    define_model,
    define_out,
    define_scope,
    define_seed,
    require,
)
from hicarn_jax.common.lengths import define_length
from hicarn_jax.common.tracks.flags import define_motifs, define_tracks

FLAGS = flags.FlagValues()
define_out(FLAGS, "The folder for the tables and report.html.")
flags.DEFINE_list("labels", None, "A name for each condition, as in WT,KO.", FLAGS)
flags.DEFINE_string("loops", None, "A BEDPE of loops to test, in place of calling them.", FLAGS)
flags.DEFINE_string("boundaries", None, "Likewise a BED of boundaries, or of domains.", FLAGS)
define_tracks(FLAGS, "CTCF or RAD21 peaks, to guide the loop calls.")
define_motifs(FLAGS)
define_blacklist(FLAGS)
flags.DEFINE_float("fdr", 0.1, "The false discovery rate to allow.", flag_values=FLAGS)
define_length(FLAGS, "window", None, "The insulation window. By default 200kb.")
flags.DEFINE_bool(
    "save_maps", False, "Also write both maps, enhanced by --model from one depth.", FLAGS
)
define_model(FLAGS)
define_scope(FLAGS)
define_seed(FLAGS)
flags.DEFINE_integer("splits", None, "Has no effect.", flag_values=FLAGS)


def main(first: str, second: str) -> None:
    require(FLAGS, out="changes")
    from hicarn_jax.analysis.comparing import compare

    result = compare(first, second, **FLAGS.flag_values_dict())
    print(*result.findings, sep="\n")
    for row in result.summary.itertuples():
        print(
            f"{row.features.capitalize()}: {row.stronger_in_A:,} stronger in {row.label_a}, and "
            f"{row.stronger_in_B:,} in {row.label_b}."
        )
    print(f"Wrote {FLAGS.out}/report.html.\n{result.verdict}")
