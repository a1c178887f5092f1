"""The Hi-C half of a study: train or restore the enhancer, enhance, check, call boundaries."""

import functools
from pathlib import Path

import pandas as pd
from ml_collections import ConfigDict

import hicarn_jax
from hicarn_jax.callers.domains.calling import call_tads
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import atomic_folder
from hicarn_jax.common.tracks.files import resolve
from hicarn_jax.config import METHODS, completed
from hicarn_jax.io.read import open_map
from predtad.pipeline.runner import Runner, Stage
from predtad.workflows.simulate import write_study

CALLS = Path("tads", "calls.bed")


def simulation_stage(config: ConfigDict, workdir: Path) -> Stage:
    """One genome whose contacts and tracks share their boundaries."""

    def run() -> None:
        section = config.simulate
        with atomic_folder(workdir / "simulate") as folder:
            files = hicarn_jax.simulate(
                folder / "normal.cool", rates=False, seed=config.seed, **section
            )
            domains = read_intervals(files.domains)
            outer = domains[(domains["name"] == "level0") & (domains.start > 0)]
            boundaries = pd.DataFrame({"chrom": outer.chrom, "position": outer.start})
            write_study(folder, open_map(files.counts).bins.sizes, boundaries, seed=config.seed)

    return Stage("simulate", {**config.simulate.to_dict(), "seed": config.seed}, [], run)


def contact_map(config: ConfigDict) -> Path | None:
    return resolve(config.hic.map, config.data_dir) if "hic" in config else None


def contact_stages(config: ConfigDict, runner: Runner) -> list[Stage]:
    source, workdir = contact_map(config), runner.workdir
    if source is None and ("check" in config or "tads" in config):
        raise InputError("the stages check and tads need a map: set hic.map.")
    options = config.get("enhance", hicarn_jax.default_config().enhance).to_dict()
    resolution, model = options["resolution"] or None, options["model"]
    stages, model_files = [], []
    if config.data.train:
        stage, model = _training(config, runner)
        stages, model_files = [stage], [model / "best"]
    elif source and ("enhance" in config or "check" in config):
        if model not in METHODS and (path := resolve(model, config.data_dir)).exists():
            model, model_files = path, [path]
        hicarn_jax.load_checkpoint(model)
    if source is None:
        return stages
    contacts = open_map(source, resolution, options["chroms"] or None)
    contacts.select(options["chroms"] or None)
    inputs, called_on = [contacts.path, *model_files], source
    if "enhance" in config:
        called_on = workdir / "enhance" / "enhanced.cool"
        given = options | {"model": model, "resolution": resolution}
        run = functools.partial(hicarn_jax.enhance, source, called_on, **given)
        stages.append(Stage("enhance", options | {"map": config.hic.map}, inputs, run))
    if "check" in config:
        from hicarn_jax.evaluation.checking import check

        settings = {
            "holdout": config.check.holdout,
            "chroms": config.check.chroms or options["chroms"] or None,
            "resolution": resolution,
            "max_distance": options["max_distance"],
            "seed": config.seed,
        }

        def run_check() -> None:
            print(check(source, workdir / "check", model=model, **settings).verdict)

        described = settings | {"model": options["model"], "map": config.hic.map}
        stages.append(Stage("check", described, inputs, run_check))
    if "tads" in config:
        if config.tads.method not in ("insulation", "topdom"):
            raise InputError(f"tads.method is insulation or topdom, not {config.tads.method!r}.")
        calling = config.tads.to_dict() | {
            "resolution": resolution,
            "chroms": options["chroms"] or None,
        }
        calling |= {field: calling[field] or None for field in ("window", "delta_span")}
        call = functools.partial(call_tads, called_on, workdir / CALLS, **calling)
        read = called_on if "enhance" in config else contacts.path
        stages.append(Stage("tads", calling | {"map": config.hic.map}, [read], call))
    return stages


def _training(config: ConfigDict, runner: Runner) -> tuple[Stage, Path]:
    from hicarn_jax.training.pieces import split_pieces
    from hicarn_jax.training.workdir import stored_settings

    own = completed(config)
    inputs = sorted({piece.path for pieces in split_pieces(own).values() for piece in pieces})
    if own.train.start_from:
        hicarn_jax.load_checkpoint(own.train.start_from)
        inputs += [path for path in [resolve(own.train.start_from)] if path.exists()]
    settings = stored_settings(own)
    # A folder for each set of inputs: a killed run resumes, and a changed one starts afresh.
    folder = runner.workdir / "enhancer" / runner.fingerprint(settings, inputs)[:8]
    run = functools.partial(hicarn_jax.train_and_evaluate, own, folder)
    return Stage("enhancer", settings, inputs, run), folder
