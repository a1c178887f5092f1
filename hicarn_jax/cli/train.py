"""Train a model on your own maps, or resume a run.

Example:
  hicarn train --config=configs/shipped.py --config.data_dir=data --workdir=runs/mine
  hicarn train --config.data.train=a.mcool,b.hic --workdir=runs/mine
"""

from absl import flags

from hicarn_jax.common.config_flag import define_config
from hicarn_jax.common.errors import InputError

FLAGS = flags.FlagValues()
CONFIG = define_config(FLAGS, "A config file. Without one, the default method is trained.")
flags.DEFINE_string("workdir", None, "The folder for checkpoints and logs.", flag_values=FLAGS)


def main() -> None:
    from hicarn_jax.config import default_config
    from hicarn_jax.training.loop import train_and_evaluate

    if not FLAGS.workdir:
        raise InputError("name the folder for checkpoints and logs with --workdir.")
    best = train_and_evaluate(CONFIG.load(default_config()), FLAGS.workdir)
    print(f"The best checkpoint is step {best.step}. Enhance with --model={FLAGS.workdir}.")
