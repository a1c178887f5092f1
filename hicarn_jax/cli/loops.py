"""Call loops, each with a probability, in a map of any depth.

SOURCE is raw, balanced or enhanced. There is no need to enhance it first. CTCF peaks, even of
another cell type, find more loops in a shallow map.

Example:
  hicarn loops sample.mcool loops.bedpe
  hicarn loops sample.mcool loops.bedpe --tracks=CTCF=ctcf.narrowPeak.gz,RAD21=rad21.bed
"""

import math

from absl import flags

from hicarn_jax.cli._flags import define_blacklist, define_scope
from hicarn_jax.common.tracks.flags import define_motifs, define_tracks

FLAGS = flags.FlagValues()
define_tracks(FLAGS, "CTCF or RAD21 peaks, to guide the search.")
define_motifs(FLAGS)
define_blacklist(FLAGS)
flags.DEFINE_string(
    "ctcf",
    None,
    "CTCF peaks (BED or narrowPeak), to count the anchors on them. They guide nothing.",
    flag_values=FLAGS,
)
flags.DEFINE_float("fdr", 0.4, "The largest expected share of false calls.", flag_values=FLAGS)
flags.DEFINE_float(
    "input_depth",
    None,
    "For a map that another program denoised: its raw map's mean count at 100 kb.",
    flag_values=FLAGS,
)
define_scope(FLAGS)


def main(source: str, target: str) -> None:
    from hicarn_jax.callers.loops.calling import call_loops

    loops = call_loops(source, target, **FLAGS.flag_values_dict())
    calls = loops.calls
    true = f", of which about {calls.probability.sum():,.0f} should be true" if len(calls) else ""
    print(f"Wrote {len(calls):,} loops to {target}{true}.")
    if loops.prior_weight is not None:
        print(
            f"The weight of the tracks, fitted to this map from 0 to 1: {loops.prior_weight:.2f}."
        )
    if loops.ctcf_share is not None and not math.isnan(loops.ctcf_share):
        whose = "the anchors that the reads alone give" if loops.prior_weight else "their anchors"
        print(
            f"{loops.ctcf_share:.1%} of {whose} are on a CTCF peak, against "
            f"{loops.ctcf_by_chance:.1%} of all bins."
        )
