"""A whole study from one config."""

from pathlib import Path

from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from predtad.pipeline.contact_stages import contact_stages, simulation_stage
from predtad.pipeline.predtad_stages import predtad_stages
from predtad.pipeline.runner import RECORD, Runner
from predtad.pipeline.study_config import completed_study


def run_study(config: ConfigDict, workdir: PathLike) -> list[str]:
    """Runs the stages that a config has sections for, as `predtad pipeline` does.

    Args:
        config: The study's; docs/guides/pipeline.md lists its sections.
        workdir: Gets a folder for each stage.

    Returns:
        The names of the stages that ran; the others were left out or up to date.
    """
    config, folder = completed_study(config), Path(workdir).expanduser().absolute()
    if not (folder / RECORD).exists() and folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} holds files of something else. Name a new workdir.")
    runner = Runner(folder, config.to_dict())
    if "simulate" in config:
        runner.run(simulation_stage(config, folder))
        config.data_dir = str(folder / "simulate")
    config.data_dir = str(Path(config.data_dir).expanduser().absolute())
    # Every stage is built, and so checked, before the first one runs.
    stages = [*contact_stages(config, runner), *predtad_stages(config, folder)]
    if not stages and "simulate" not in config:
        raise InputError(
            "the config has no stage to run. docs/guides/pipeline.md lists the sections."
        )
    if "hic" in config:  # The map's stages are long, and come first.
        for stage in stages:
            if not runner.has_run(stage):
                stage.read_tracks()
    for stage in stages:
        runner.run(stage)
    return runner.ran
