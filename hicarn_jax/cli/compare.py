"""Find the loops and boundaries that differ between two conditions.

FIRST (A) and SECOND (B) are raw maps. The deeper is thinned to the other's depth before both
are enhanced, because loops fade more in a shallower map.

Example:
  hicarn compare wild_type.mcool knockout.mcool --out=changes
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

FLAGS = flags.FlagValues()
define_out(FLAGS, "The folder for the tables and report.html.")
define_labels(FLAGS)
flags.DEFINE_float("fdr", 0.1, "The false discovery rate to allow.", flag_values=FLAGS)
flags.DEFINE_integer(
    "splits",
    None,
    "How often to split the pooled reads. By default 2 for a genome, and up to 12 for less.",
    flag_values=FLAGS,
)
flags.DEFINE_integer(
    "window", None, "The insulation window, in bp. By default 200000.", flag_values=FLAGS
)
define_model(FLAGS)
define_scope(FLAGS)
define_seed(FLAGS)


def main(first: str, second: str) -> None:
    require(FLAGS, out="changes")
    from hicarn_jax.conditions.comparison import compare

    result = compare(first, second, **FLAGS.flag_values_dict())
    print(result.summary.to_string(index=False, float_format="{:.2f}".format))
    print(f"Wrote {FLAGS.out}/report.html.\n{result.verdict}")
