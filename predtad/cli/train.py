"""Train a boundary model on a sample that has both ChIP-seq and Hi-C.

predtad train --config=configs/gm12878.py --config.data_dir=data --workdir=runs/gm12878
predtad train --workdir=runs/mine --config.predtad.assembly=hg38 \\
    --config.predtad.tracks=CTCF=ctcf.narrowPeak --config.predtad.labels=tads.bed
"""

from absl import flags

from hicarn_jax.common.config_flag import define_config

FLAGS = flags.FlagValues()
CONFIG = define_config(FLAGS, "A config file with a `predtad` section.")
flags.DEFINE_string(
    "workdir", None, "Where the model and its report go.", required=True, flag_values=FLAGS
)


def main() -> None:
    from predtad.config import default_config
    from predtad.workflows.workdir import train_and_evaluate

    train_and_evaluate(CONFIG.load(default_config()), FLAGS.workdir)
