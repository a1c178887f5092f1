"""Tell what a library shows, what more reads would, and whether enhancement helps it.

MAPS are raw maps. No deep map is needed.

Example:
  hicarn check sample.mcool --out=check
  hicarn check wt.mcool ko.mcool --tracks=CTCF=ctcf.narrowPeak.gz --out=check
"""

from absl import flags

from hicarn_jax.cli._flags import (
    define_labels,
    define_model,
    define_out,
    define_scope,
    define_seed,
    require,
)
from hicarn_jax.common.tracks.flags import define_motifs, define_tracks

FLAGS = flags.FlagValues()
define_out(FLAGS, "The folder for the tables and report.html.")
define_labels(FLAGS)
define_tracks(FLAGS, "CTCF and RAD21 peaks, to forecast guided loops too.")
define_motifs(FLAGS)
define_model(FLAGS)
define_scope(FLAGS)
flags.DEFINE_float("holdout", 0.2, "The share of reads to hide.", flag_values=FLAGS)
define_seed(FLAGS)


def main(*maps: str) -> None:
    require(FLAGS, out="check")
    from hicarn_jax.analysis.checking import check

    results = check(maps, **FLAGS.flag_values_dict())
    print(f"Wrote {FLAGS.out}/report.html, and the tables beside it.")
    for result in results:
        print(f"\n{result.label}\n{result.verdict}")
