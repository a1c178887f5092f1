"""Turn a shallow map into the one that deep sequencing would have shown.

SOURCE holds raw counts: .cool, .mcool, .hic, .pairs, .npz, HiC-Pro, a Juicer dump or GEO's
folder of them, triplets, or a dense matrix. TARGET ends in .cool, .mcool, .hic or .npz.

Example:
  hicarn enhance shallow.mcool enhanced.mcool
  hicarn enhance matrix.txt enhanced.cool --chroms=chr21 --resolution=10000
"""

from pathlib import Path

from absl import flags

from hicarn_jax.cli._flags import (
    define_chroms,
    define_max_distance,
    define_model,
    define_resolution,
)
from hicarn_jax.common.config_flag import define_config
from hicarn_jax.common.tracks.flags import define_motifs, define_tracks

FLAGS = flags.FlagValues()
define_resolution(FLAGS)
define_model(FLAGS)
define_chroms(
    FLAGS,
    "Enhance only these, as in chr1,chr2. Others are carried over. For a file that does not "
    "name its one chromosome, this is its name.",
)
define_max_distance(
    FLAGS, "Enhance contacts closer than this. By default 2M, or 400 bins if that is less."
)
flags.DEFINE_float("depth_factor", 1.0, "Multiply every pixel by this.", flag_values=FLAGS)
flags.DEFINE_bool(
    "balance",
    False,
    "Add balancing weights even if SOURCE has none. If it has, TARGET always gets them.",
    flag_values=FLAGS,
)
flags.DEFINE_bool(
    "integer",
    False,
    "Write whole counts, rounded without bias. Rounding adds noise: raise --depth_factor too.",
    flag_values=FLAGS,
)
flags.DEFINE_bool(
    "paper_tiles",
    False,
    "For hicarn1 and hicarn2: the paper's tiles, which do not overlap and so leave seams.",
    flag_values=FLAGS,
)
flags.DEFINE_bool(
    "adapt",
    False,
    "First tune the model on this map, in a few minutes. The tuned model is used only if it "
    "predicts hidden reads better.",
    flag_values=FLAGS,
)
flags.DEFINE_bool(
    "uncertainty",
    False,
    "Add each pixel's standard error, as the column standard_error of a .cool or .mcool.",
    flag_values=FLAGS,
)
define_tracks(FLAGS, "CTCF or RAD21 peaks, which sharpen loops as far as the reads agree.")
define_motifs(FLAGS)
CONFIG = define_config(FLAGS, "A config file, whose `enhance` section sets the flags not given.")


def main(source: str, target: str) -> None:
    from hicarn_jax.config import METHODS, completed, default_config
    from hicarn_jax.inference.enhance_file import enhance

    config = completed(CONFIG.load(default_config()))
    options = config.enhance.to_dict()
    # Like every path in a config, a model's folder is relative to data_dir.
    if (
        options["model"] not in METHODS
        and (folder := Path(config.data_dir, options["model"]).expanduser()).exists()
    ):
        options["model"] = folder
    options["resolution"] = options["resolution"] or None
    options["motifs"] = options["motifs"] or None
    if options["tracks"] or options["motifs"]:
        from hicarn_jax.common.tracks.files import parse_tracks, resolve

        if not FLAGS["tracks"].present:
            options["tracks"] = parse_tracks(options["tracks"], config.data_dir)
        options["motifs"] = options["motifs"] and resolve(options["motifs"], config.data_dir)
    options.update({name: FLAGS[name].value for name in options if FLAGS[name].present})
    record = enhance(source, target, **options)
    if tuning := record.adaptation:
        scores = tuning.deviance_before, tuning.deviance_after
        detail = "" if None in scores else " (deviance {:.4f} before, {:.4f} after)".format(*scores)
        print(
            f"{'Adapted' if tuning.kept else 'Not adapted'} to this map: {tuning.reason}{detail}."
        )
    if record.prior_weight is not None:
        print(
            f"The weight of the tracks, fitted to this map from 0 to 1: {record.prior_weight:.2f}."
        )
    if record.scatter != 1:
        print(
            f"Its counts scatter {record.scatter:.2g} times as much as reads. That is allowed for."
        )
    print(
        f"Wrote {target}: {len(record.chroms)} chromosome(s) enhanced at {record.resolution} bp, "
        f"out to {record.max_distance / 1e6:g} Mb, by {record.model}, from "
        f"{record.input_depth:.3g} reads a pixel at 100 kb.\n"
        "Its values are expected counts: give the raw map to tests that assume counting noise, "
        "such as cooltools dots, HiCCUPS and FitHiC."
    )
