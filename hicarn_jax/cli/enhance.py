"""Turn a shallow map into the one that deep sequencing would have shown.

SOURCE is a .cool, .mcool or .hic file of raw counts. TARGET's ending chooses its format.

Example:
  hicarn enhance shallow.mcool enhanced.mcool
"""

from absl import flags

from hicarn_jax.cli._flags import define_model, define_resolution
from hicarn_jax.common.config_flag import define_config

FLAGS = flags.FlagValues()
define_resolution(FLAGS)
define_model(FLAGS)
flags.DEFINE_list(
    "chroms",
    None,
    "Enhance only these, as in chr1,chr2. Others are carried over.",
    flag_values=FLAGS,
)
flags.DEFINE_integer(
    "max_distance", 2_000_000, "Enhance contacts closer than this, in bp.", flag_values=FLAGS
)
flags.DEFINE_float("depth_factor", 1.0, "Multiply every pixel by this.", flag_values=FLAGS)
flags.DEFINE_bool(
    "balance",
    False,
    "Add balancing weights even if SOURCE has none. If it has, TARGET always gets them.",
    flag_values=FLAGS,
)
flags.DEFINE_bool(
    "paper_tiles",
    False,
    "For hicarn1 and hicarn2: the paper's tiles, which do not overlap and so leave seams.",
    flag_values=FLAGS,
)
CONFIG = define_config(FLAGS, "A config file, whose `enhance` section sets the flags not given.")


def main(source: str, target: str) -> None:
    from hicarn_jax.config import completed, default_config
    from hicarn_jax.enhance_file import enhance

    options = completed(CONFIG.load(default_config())).enhance.to_dict()
    options["resolution"] = options["resolution"] or None
    options.update({name: FLAGS[name].value for name in options if FLAGS[name].present})
    record = enhance(source, target, **options)
    print(
        f"Wrote {target}: {len(record.chroms)} chromosome(s) enhanced at {record.resolution} bp by "
        f"{record.model}, from {record.input_depth:.3g} reads a pixel at 100 kb.\n"
        "Its values are expected counts: give the raw map to tests that assume counting noise, "
        "such as cooltools dots, HiCCUPS and FitHiC."
    )
