"""Run a whole study from one config: enhance, check, call boundaries, PredTAD, compare, genes.

predtad pipeline --config=my_study.py --workdir=runs/study

Stages that the config leaves out are skipped, and a rerun does only what has changed.
"""

from absl import flags

from hicarn_jax.common.config_flag import apply_overrides, define_config, load_config
from hicarn_jax.common.errors import InputError

FLAGS = flags.FlagValues()
CONFIG = define_config(FLAGS, "The study's config file.")
flags.DEFINE_string(
    "workdir", None, "Gets a folder for each stage.", required=True, flag_values=FLAGS
)


def main() -> None:
    from predtad.pipeline.study import run_study
    from predtad.pipeline.study_config import completed_study

    if not CONFIG.value:
        raise InputError("name the study's config with --config.")
    # Completed first, so that the command line can set fields that the file leaves alone.
    config = apply_overrides(completed_study(load_config(CONFIG.value)), CONFIG.overrides)
    ran = run_study(config, FLAGS.workdir)
    print(f"Ran {', '.join(ran)}." if ran else "Nothing had changed.", f"Results: {FLAGS.workdir}")
