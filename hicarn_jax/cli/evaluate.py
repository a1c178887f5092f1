"""Score maps against a deep one: image scores, reproducibility, TADs and loops.

Each map is scaled to the truth's depth. Without a deep map, use `hicarn check`.

Example:
  hicarn evaluate --truth=deep.mcool --input=shallow.mcool enhanced.mcool --out=scores
"""

from absl import flags

from hicarn_jax.cli._flags import define_labels, define_out, define_scope, require

FLAGS = flags.FlagValues()
flags.DEFINE_string("truth", None, "The deep map. Required.", flag_values=FLAGS)
define_out(FLAGS, "The folder for the scores and report.html.")
flags.DEFINE_string(
    "input",
    None,
    "The raw map that MAPS were made from. It is scored too, and gives the held-out deviance.",
    flag_values=FLAGS,
)
flags.DEFINE_bool("smoother", False, "Also score a plain smoother of --input.", flag_values=FLAGS)
define_labels(FLAGS)
flags.DEFINE_bool(
    "balance",
    None,
    "Even out each map's coverage first. By default only if one of them is balanced already.",
    flag_values=FLAGS,
)
flags.DEFINE_integer(
    "scc_radius", None, "HiCRep's h, in bins. By default 200 kb's worth.", flag_values=FLAGS
)
define_scope(FLAGS)

_SHOWN = ["map", "psnr", "ssim", "genomedisco", "scc", "deviance", "tad_concordance", "loop_f1"]


def main(*maps: str) -> None:
    require(FLAGS, truth="deep.mcool", out="scores")
    from hicarn_jax.analysis.evaluating import evaluate

    overall = evaluate(maps=maps, **FLAGS.flag_values_dict()).overall
    shown = overall[_SHOWN].dropna(axis="columns", how="all")
    print(shown.to_string(index=False, float_format="{:.3f}".format))
    print(f"Wrote {FLAGS.out}/report.html, and every score beside it.")
