"""Run a whole study from one config: enhance, check, call boundaries, PredTAD, compare, genes.

python launch/pipeline.py --config=configs/demo.py --workdir=runs/demo

Stages that the config leaves out are skipped, and a rerun does only what has changed.
"""

import sys
from pathlib import Path

from absl import flags

from hicarn_jax.common.config_flag import apply_overrides, define_config, load_config
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.verbs import run_verb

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
    config = completed_study(load_config(CONFIG.value))
    apply_overrides(config, CONFIG.overrides)
    ran = run_study(config, FLAGS.workdir)
    print(f"Ran {', '.join(ran)}." if ran else "Nothing had changed.", f"Results: {FLAGS.workdir}")


if __name__ == "__main__":
    # `launch` is not installed, and Python puts only this file's own folder on the path.
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    sys.exit(run_verb("pipeline.py", sys.modules[__name__], sys.argv[1:]))
