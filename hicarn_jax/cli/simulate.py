"""Make up a map whose true rates, domains and loops are known.

For sim.cool, the truth goes to sim.rates.cool, sim.domains.bed and sim.loops.bedpe.

Example:
  hicarn simulate sim.cool --megabases=30,20 --depth=30
  hicarn simulate genome.cool --megabases=human --contacts=1e8 --norates
"""

from absl import flags

from hicarn_jax.cli._flags import define_seed
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import define_length

FLAGS = flags.FlagValues()
flags.DEFINE_list("megabases", "20", "Each chromosome's size, or `human`.", flag_values=FLAGS)
flags.DEFINE_float("depth", 30, "The mean count between bins 100 kb apart.", flag_values=FLAGS)
flags.DEFINE_float(
    "contacts", None, "About this many in all, in place of --depth.", flag_values=FLAGS
)
define_length(FLAGS, "resolution", "10kb", "Bin size.")
flags.DEFINE_float("loops_per_mb", 3, "At most; 0 gives none.", flag_values=FLAGS)
flags.DEFINE_bool("rates", True, "Write the true rates, to 3 Mb.", flag_values=FLAGS)
define_seed(FLAGS)


def main(target: str) -> None:
    from hicarn_jax.simulation.files import HUMAN_MB, simulate

    options = FLAGS.flag_values_dict()
    try:
        sizes = HUMAN_MB if FLAGS.megabases == ["human"] else [float(mb) for mb in FLAGS.megabases]
    except ValueError as error:
        raise InputError("--megabases takes numbers, as in 30,20, or `human`.") from error
    files = simulate(target, **{**options, "megabases": sizes})
    print("Wrote", ", ".join(str(path) for path in vars(files).values() if path), "(simulated).")
