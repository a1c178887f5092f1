"""Call loops, in a raw or an enhanced map.

A loop is judged against the noise of the reads that the map was made from, so the calls
hold for enhanced maps, where tests that take pixels for counts do not.

Example:
  hicarn loops enhanced.mcool loops.bedpe --ctcf=CTCF.narrowPeak.gz
"""

from absl import flags

from hicarn_jax.cli._flags import define_scope

FLAGS = flags.FlagValues()
flags.DEFINE_string(
    "ctcf", None, "CTCF peaks (BED or narrowPeak), to count the anchors on them.", flag_values=FLAGS
)
flags.DEFINE_float("fdr", 0.1, "The false discovery rate to allow for noise.", flag_values=FLAGS)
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
    print(f"Wrote {len(loops.calls):,} loops to {target}.")
    if FLAGS.ctcf and len(loops.calls):
        print(
            f"{loops.ctcf_share:.1%} of their anchors are on a CTCF peak, against "
            f"{loops.ctcf_by_chance:.1%} of all bins."
        )
