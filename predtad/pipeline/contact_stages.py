"""The Hi-C half of a study: train or restore the enhancer, enhance, check, call features."""

import functools
from pathlib import Path
from typing import Any

import pandas as pd
from ml_collections import ConfigDict

import hicarn_jax
from hicarn_jax import analysis
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import atomic_folder
from hicarn_jax.common.tracks.files import parse_tracks, resolve
from hicarn_jax.config import METHODS, completed
from hicarn_jax.io.read import open_map
from predtad.pipeline.runner import Runner, Stage
from predtad.simulate import write_study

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
    if source is None and {"check", "tads", "loops"} & set(config):
        raise InputError("the stages check, tads and loops need a map: set hic.map.")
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
    chroms = options["chroms"] or None
    contacts = open_map(source, resolution, chroms)
    contacts.select(chroms)
    scope: dict[str, Any] = {"resolution": resolution, "chroms": chroms}
    named = {"map": config.hic.map}
    guide, guide_files = _guide(config, options)
    read_tracks = functools.partial(Guide.read, contacts=contacts, **guide)
    inputs, called_on = [contacts.path, *model_files], source
    if "enhance" in config:
        called_on = workdir / "enhance" / "enhanced.cool"
        given = options | guide | {"model": model, "resolution": resolution}
        run = functools.partial(hicarn_jax.enhance, source, called_on, **given)
        stages.append(Stage("enhance", options | named, inputs + guide_files, run, read_tracks))
    if "check" in config:
        settings = scope | {"holdout": config.check.holdout, "seed": config.seed}
        settings |= {
            "chroms": config.check.chroms or chroms,
            "max_distance": options["max_distance"],
        }

        def run_check() -> None:
            print(analysis.check(source, workdir / "check", model=model, **settings).verdict)

        described = settings | named | {"model": options["model"]}
        stages.append(Stage("check", described, inputs, run_check))
    if "tads" in config:
        if config.tads.method not in ("insulation", "topdom"):
            raise InputError(f"tads.method is insulation or topdom, not {config.tads.method!r}.")
        calling = config.tads.to_dict() | scope
        calling |= {field: calling[field] or None for field in ("window", "delta_span")}
        call = functools.partial(analysis.call_tads, called_on, workdir / CALLS, **calling)
        read = called_on if "enhance" in config else contacts.path
        stages.append(Stage("tads", calling | named, [read], call))
    if "loops" in config:
        blacklist, target = file_of(config, "loops.blacklist"), workdir / "loops" / "loops.bedpe"
        find = functools.partial(
            analysis.call_loops, source, target, blacklist=blacklist, **scope, **guide
        )
        described = scope | named | {"tracks": options["tracks"], "motifs": options["motifs"]}
        files = [contacts.path, *guide_files, *filter(None, [blacklist])]
        stages.append(Stage("loops", described, files, find, read_tracks))
    return stages


def file_of(config: ConfigDict, field: str) -> Path | None:
    """The file that a dotted field names, if it is set."""
    if not config.get(field):
        return None
    if not (path := resolve(config[field], config.data_dir)).is_file():
        raise InputError(f"no file {path}, which {field} names.")
    return path


def _guide(config: ConfigDict, options: dict[str, Any]) -> tuple[dict[str, Any], list[Path]]:
    """The keywords that guide enhancement and loops by peaks, and the files that they name."""
    tracks, motifs = (
        parse_tracks(options["tracks"], config.data_dir),
        file_of(config, "enhance.motifs"),
    )
    files = [*(path for file in tracks for path in file.paths), *filter(None, [motifs])]
    return {"tracks": tracks, "motifs": motifs}, files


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
