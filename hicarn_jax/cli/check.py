"""Test on its own held-out reads whether enhancement helps a map.

SOURCE is the raw map. No deep map is needed.

Example:
  hicarn check shallow.mcool --out=check
"""

from absl import flags

from hicarn_jax.cli._flags import define_model, define_out, define_scope, define_seed, require

FLAGS = flags.FlagValues()
define_out(FLAGS, "The folder for the scores and report.html.")
define_model(FLAGS)
define_scope(FLAGS)
flags.DEFINE_float("holdout", 0.2, "The share of reads to hold out.", flag_values=FLAGS)
define_seed(FLAGS)


def main(source: str) -> None:
    require(FLAGS, out="check")
    from hicarn_jax.evaluation.checking import check

    result = check(source, **FLAGS.flag_values_dict())
    overall = result.scores.head(3)[["predictor", "deviance", "gain"]]
    print(overall.to_string(index=False, float_format="{:.3f}".format))
    print(f"Wrote {FLAGS.out}/report.html.\n{result.verdict}")
