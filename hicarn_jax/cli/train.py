"""Train a model on your own maps, or resume a run.

Example:
  hicarn train --config=configs/paper.py --config.data_dir=data --workdir=runs/mine
  hicarn train --config.data.train=a.mcool,b.hic --workdir=runs/mine
"""

from absl import flags

from hicarn_jax.common.config_flag import define_config
from hicarn_jax.common.errors import InputError

FLAGS = flags.FlagValues()
CONFIG = define_config(FLAGS, "A config file. Without one, the default method is trained.")
flags.DEFINE_string("workdir", None, "The folder for checkpoints and logs.", flag_values=FLAGS)
flags.DEFINE_string(
    "coordinator", None, "For several hosts: HOST:PORT of process 0.", flag_values=FLAGS
)
flags.DEFINE_integer("num_processes", None, "For several hosts: how many.", flag_values=FLAGS)
flags.DEFINE_integer("process_id", None, "For several hosts: this one, from 0.", flag_values=FLAGS)
flags.DEFINE_enum(
    "cluster", None, ["slurm", "tpu"], "Detect the last two flags' values.", flag_values=FLAGS
)


def main() -> None:
    from hicarn_jax.config import default_config
    from hicarn_jax.training.hosts import join_hosts
    from hicarn_jax.training.loop import train_and_evaluate

    if not FLAGS.workdir:
        raise InputError("name the folder for checkpoints and logs with --workdir.")
    config = CONFIG.load(default_config())
    join_hosts(
        coordinator=FLAGS.coordinator,
        num_processes=FLAGS.num_processes,
        process_id=FLAGS.process_id,
        cluster=FLAGS.cluster,
    )
    best = train_and_evaluate(config, FLAGS.workdir)
    print(f"The best checkpoint is step {best.step}. Enhance with --model={FLAGS.workdir}.")
