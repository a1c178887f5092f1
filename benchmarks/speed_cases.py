"""The rows of the speed table: each verb's command, its Python call, and their inputs."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hicarn_jax
from hicarn_jax import analysis
from hicarn_jax.common.config_flag import load_config
from hicarn_jax.common.intervals import read_intervals, read_loops
from hicarn_jax.common.tracks.builds import build_sizes
from hicarn_jax.simulation.files import HUMAN_MB
from predtad import config
from predtad.inputs.track_files import gather_tracks
from predtad.pipeline.study import run_study
from predtad.simulate import write_study
from predtad.workflows import demo, workdir
from predtad.workflows.changes import compare_files, find_samples
from predtad.workflows.evaluate import evaluate
from predtad.workflows.genes import GeneInputs, report_genes
from predtad.workflows.perturb import perturb
from predtad.workflows.predict import predict_files


@dataclasses.dataclass(frozen=True)
class Size:
    name: str
    megabases: Sequence[int]
    contacts: float  # of the shallow map; the deep one has four times as many
    chrom: str  # for the verbs that take a region
    study: Mapping[str, int]  # PredTAD's chromosomes
    edits: int


SMALL = Size("small", (5,), 150_000, "chr1", {f"chr{n}": 16_000_000 for n in range(1, 21)}, 10)
LARGE = Size("large", HUMAN_MB, 1e8, "chr21", build_sizes("hg19"), 1000)


@dataclasses.dataclass(frozen=True)
class Case:
    """`inputs` describe the small input and, if the verb has one, the large."""

    name: str
    arguments: str
    call: Callable[[Size], object]
    inputs: tuple[str, ...] = ("5 Mb", "3 Gb, 100 M contacts")
    warm_up: bool = True

    @property
    def command(self) -> str:
        return f"{self.name} {self.arguments}"

    def words(self, size: Size) -> list[str]:
        megabases = ",".join(map(str, size.megabases))
        return self.command.format_map({**vars(size), "megabases": megabases}).split()


def _simulate(path: str, size: Size, seed: int, times: int = 1) -> None:
    contacts = times * size.contacts
    hicarn_jax.simulate(path, megabases=size.megabases, contacts=contacts, rates=False, seed=seed)


def _enhance(target: str, **options: Any) -> None:
    hicarn_jax.enhance("shallow.cool", target, progress=False, **options)


def _train_enhancer(size: Size) -> None:
    settings = hicarn_jax.default_config()
    settings.data.train, settings.train.epochs = (f"deep.cool@{size.chrom}",), 3
    hicarn_jax.train_and_evaluate(settings, "out/model")


def _write_peaks(size: Size, seed: int) -> None:
    """Strong ones at the loops' anchors, among 15 weaker ones per Mb."""
    loops, sizes = read_loops("deep.loops.bedpe"), hicarn_jax.open_map("deep.cool").bins.sizes
    rng = np.random.default_rng(seed)
    anywhere = [
        pd.DataFrame(
            {
                "chrom": chrom,
                "start": rng.integers(length - 300, size=length * 15 // 10**6),
                "signal": 0,
            }
        )
        for chrom, length in sizes.items()
    ]
    ends = [
        pd.DataFrame({"chrom": loops.chrom1, "start": loops[n] + 5000, "signal": 0.8})
        for n in ("start1", "start2")
    ]
    peaks = pd.concat([*anywhere, *ends], ignore_index=True).drop_duplicates()
    peaks.insert(2, "end", peaks.start + 300)
    peaks.signal += rng.random(len(peaks))
    peaks.to_csv("peaks.bed", sep="\t", index=False)


def _write_edits(size: Size, seed: int) -> None:
    peaks = read_intervals("study/tumour.CTCF.narrowPeak").sample(size.edits, random_state=seed)
    peaks[["chrom", "start", "end"]].to_csv("edits.bed", sep="\t", header=False, index=False)


def _write_generator(size: Size, seed: int) -> None:
    """Random weights, under the names that the HiCARN authors' files have."""
    import torch

    shapes = {"entry": (64, 1, 3, 3), "exit": (1, 64, 3, 3)}
    for block in range(1, 6):
        shapes[f"cv{block}"] = (64, 64 * (block + 1), 1, 1)
        for unit in range(1, 4):
            shapes[f"cb{block}.c{unit}.conv"] = (64, 64 * (unit + 1), 1, 1)
            shapes |= {f"cb{block}.r{unit}.conv{n}": (64, 64, 3, 3) for n in (1, 2)}
    torch.manual_seed(seed)
    weights = {f"{name}.weight": torch.randn(shape) for name, shape in shapes.items()}
    biases = {f"{name}.bias": torch.randn(shape[0]) for name, shape in shapes.items()}
    torch.save(weights | biases, "generator.pytorch")


_SIZES, _SHEET = "study/genome.sizes", "study/samples.tsv"
_TRAINING = {
    "assembly": _SIZES,
    "sheet": _SHEET,
    "sample": "normal",
    "labels": "study/normal.boundaries.bed",
}
_GENES = {
    "genes": "study/genes.tsv",
    "expression": "study/expression.tsv",
    "contrast": "tumour_vs_normal",
    "gene_sets": "study/pathways.gmt",
    "patients": "study/patients.tsv",
    "survival_column": "marker",
}


def _flags(values: Mapping[str, str], prefix: str = "") -> str:
    return " ".join(f"--{prefix}{name}={value}" for name, value in values.items())


def _train_predtad(size: Size) -> None:
    settings = config.default_config()
    settings.predtad.update(_TRAINING)
    workdir.train_and_evaluate(settings, "out/model")


def _predict(out: str) -> None:
    predict_files(out, _SIZES, gather_tracks(sheet=_SHEET, sample="tumour"))


def _compare_samples(out: str) -> None:
    compare_files(out, _SIZES, find_samples(["normal", "tumour"], _SHEET))


# For each input that a command may name: the one that it is made from, and how, from a seed.
RECIPES: dict[str, tuple[str, Callable[[Size, int], object]]] = {
    "deep.cool": ("", lambda size, seed: _simulate("deep.cool", size, seed, times=4)),
    "other.cool": ("", lambda size, seed: _simulate("other.cool", size, seed + 1)),
    "shallow.cool": (
        "deep.cool",
        lambda _, seed: hicarn_jax.downsample("deep.cool", "shallow.cool", ratio=4, seed=seed),
    ),
    "enhanced.cool": ("shallow.cool", lambda *_: _enhance("enhanced.cool")),
    "deep.loops.bedpe": ("deep.cool", lambda *_: None),
    "peaks.bed": ("deep.cool", _write_peaks),
    "generator.pytorch": ("", _write_generator),
    "study": ("", lambda size, seed: write_study(Path("study"), size.study, seed=seed)),
    "changes": ("study", lambda *_: _compare_samples("changes")),
    "predicted": ("study", lambda *_: _predict("predicted")),
    "edits.bed": ("study", _write_edits),
}

_DEMO_STUDY = str(Path(__file__).parent.parent / "configs" / "demo.py")
_ENHANCED = ("5 Mb, enhanced", "3 Gb, enhanced")
_STUDY = ("320 Mb, 4 tracks", "3.1 Gb, 4 tracks")

ENHANCE = Case("hicarn enhance", "shallow.cool out/map.cool", lambda _: _enhance("out/map.cool"))
CASES = [
    ENHANCE,
    Case(
        "hicarn enhance --uncertainty",
        "shallow.cool out/map.cool",
        lambda _: _enhance("out/map.cool", uncertainty=True),
    ),
    Case(
        "hicarn enhance --tracks=CTCF=peaks.bed",
        "shallow.cool out/map.cool",
        lambda _: _enhance("out/map.cool", tracks={"CTCF": "peaks.bed"}),
    ),
    Case(
        "hicarn enhance --adapt",
        "shallow.cool out/map.cool",
        lambda _: _enhance("out/map.cool", adapt=True),
        warm_up=False,
    ),
    Case(
        "hicarn check",
        "shallow.cool --out=out/check",
        lambda _: analysis.check("shallow.cool", "out/check"),
    ),
    Case(
        "hicarn evaluate",
        "--truth=deep.cool --input=shallow.cool enhanced.cool --out=out/scores",
        lambda _: analysis.evaluate(
            "deep.cool", "enhanced.cool", "out/scores", input="shallow.cool"
        ),
        ("5 Mb: deep, shallow and enhanced", "3 Gb: 400 M contacts, 100 M and enhanced"),
    ),
    Case(
        "hicarn compare",
        "shallow.cool other.cool --out=out/both",
        lambda _: analysis.compare("shallow.cool", "other.cool", "out/both"),
        ("5 Mb, two maps", "3 Gb, two maps of 100 M contacts"),
    ),
    Case(
        "hicarn tads",
        "enhanced.cool out/domains.bed",
        lambda _: analysis.call_tads("enhanced.cool", "out/domains.bed"),
        _ENHANCED,
    ),
    Case(
        "hicarn loops",
        "shallow.cool out/loops.bedpe",
        lambda _: analysis.call_loops("shallow.cool", "out/loops.bedpe"),
    ),
    Case(
        "hicarn loops --tracks=CTCF=peaks.bed",
        "shallow.cool out/loops.bedpe",
        lambda _: analysis.call_loops("shallow.cool", "out/l.bedpe", tracks={"CTCF": "peaks.bed"}),
    ),
    Case(
        "hicarn pileup",
        "shallow.cool --loops=deep.loops.bedpe --out=out/piles",
        lambda _: analysis.pileup("shallow.cool", "out/piles", loops="deep.loops.bedpe"),
    ),
    Case(
        "hicarn structure",
        "enhanced.cool out/models.pdb --region={chrom} --split=2000000",
        lambda size: analysis.build_structures(
            "enhanced.cool", "out/models.pdb", region=size.chrom, split=2_000_000
        ),
        ("5 Mb, in pieces of 2 Mb", "47 Mb of the genome, in pieces of 2 Mb"),
    ),
    Case(
        "hicarn plot --call",
        "shallow.cool enhanced.cool --region={chrom} --out=out/maps.png",
        lambda size: analysis.plot(
            ["shallow.cool", "enhanced.cool"], "out/maps.png", region=size.chrom, call=True
        ),
        ("5 Mb, two maps", "47 Mb of two genomes"),
    ),
    Case(
        "hicarn downsample",
        "shallow.cool out/map.cool --ratio=16",
        lambda _: hicarn_jax.downsample("shallow.cool", "out/map.cool", ratio=16),
    ),
    Case(
        "hicarn simulate",
        "out/map.cool --megabases={megabases} --contacts={contacts} --norates",
        lambda size: _simulate("out/map.cool", size, 0),
    ),
    Case(
        "hicarn train",
        "--config.data.train=deep.cool@{chrom} --config.train.epochs=3 --workdir=out/model",
        _train_enhancer,
        ("5 Mb, 3 epochs", "47 Mb of the genome, 3 epochs"),
        warm_up=False,
    ),
    Case(
        "hicarn import-weights",
        "generator.pytorch out/model",
        lambda _: hicarn_jax.import_weights("generator.pytorch", "out/model"),
        ("The published size",),
    ),
    Case("hicarn demo", "out/demo", lambda _: hicarn_jax.run_demo("out/demo"), ("Its own",)),
    Case(
        "predtad train",
        f"{_flags(_TRAINING, 'config.predtad.')} --workdir=out/model",
        _train_predtad,
        _STUDY,
        warm_up=False,
    ),
    Case(
        "predtad predict",
        f"out/tumour --assembly={_SIZES} --sheet={_SHEET} --sample=tumour",
        lambda _: _predict("out/tumour"),
        _STUDY,
    ),
    Case(
        "predtad evaluate",
        "predicted study/tumour.boundaries.bed",
        lambda _: evaluate("predicted", "study/tumour.boundaries.bed"),
        _STUDY,
    ),
    Case(
        "predtad perturb",
        "predicted edits.bed --action=remove --out=out/edits",
        lambda _: perturb("predicted", "edits.bed", action="remove", out="out/edits"),
        ("320 Mb, 10 edits", "3.1 Gb, 1,000 edits"),
    ),
    Case(
        "predtad compare",
        f"out/both normal tumour --assembly={_SIZES} --sheet={_SHEET}",
        lambda _: _compare_samples("out/both"),
        _STUDY,
    ),
    Case(
        "predtad genes",
        f"changes out/genes {_flags(_GENES)}",
        lambda _: report_genes("changes", "out/genes", GeneInputs(**_GENES)),
        ("320 Mb, 4,000 genes", "3.1 Gb, 38,000 genes"),
    ),
    Case(
        "predtad pipeline",
        f"--config={_DEMO_STUDY} --workdir=out/all",
        lambda _: run_study(load_config(_DEMO_STUDY), "out/all"),
        ("configs/demo.py",),
        warm_up=False,
    ),
    Case(
        "predtad demo", "out/demo", lambda _: demo.run_demo("out/demo"), ("Its own",), warm_up=False
    ),
]
