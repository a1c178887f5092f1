"""The ChIP-seq half of a study: train PredTAD, predict, compare, genes."""

import copy
import dataclasses
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.tracks.files import resolve
from hicarn_jax.common.tracks.placing import check_sizes
from hicarn_jax.io.read import open_map
from predtad.config import settings_of
from predtad.genes.expression import Cutoffs
from predtad.inputs.track_files import read_sheet
from predtad.inputs.track_readers import load_sample
from predtad.model.prediction import check_names
from predtad.model.stored import load_model
from predtad.pipeline.contact_stages import CALLS, contact_map, file_of
from predtad.pipeline.runner import Stage
from predtad.pipeline.study_config import GENE_FIELDS
from predtad.report.locus import named_loci
from predtad.workflows import workdir as training
from predtad.workflows.changes import SampleFiles, compare_files, find_samples
from predtad.workflows.genes import GeneInputs, report_genes
from predtad.workflows.predict import predict_files


def predtad_stages(config: ConfigDict, workdir: Path) -> list[Stage]:
    for stage, needed in (("predict", "predtad"), ("compare", "predtad"), ("genes", "compare")):
        if stage in config and needed not in config:
            raise InputError(f"the stage {stage} needs the config's {needed} section.")
    if "predtad" not in config:
        return []
    study = _Study(config, workdir)
    stages = [study.train()] if study.trains else []
    stages += study.predict() if "predict" in config else []
    stages += [study.compare()] if "compare" in config else []
    return stages + ([study.genes()] if "genes" in config else [])


class _Study:
    """Builds the stages, and refuses on the way whatever would make one of them fail late."""

    def __init__(self, config: ConfigDict, workdir: Path) -> None:
        self._config, self._workdir = config, workdir
        self._paths = training.checked_paths(config)
        self._genome = training.genome_of(config)
        self._assembly = self._paths.get("assembly", config.predtad.assembly)
        self.trains = bool(
            config.predtad.labels
            or ("tads" in config and (config.predtad.tracks or config.predtad.sheet))
        )
        self._model: Path | None = workdir / "predtad" if self.trains else None
        if "predict" in config and config.predict.model:
            self._model = resolve(config.predict.model, config.data_dir)
        if self._model == workdir / "predtad" and self.trains:
            self._known = {file.track for file in training.track_files(config)}
        else:
            self._known = set(load_model(self._model).tracks)

    def train(self) -> Stage:
        config, inputs = copy.deepcopy(self._config), training.input_files(self._config)
        settings, files = settings_of(config), training.track_files(config)
        if not files:
            raise InputError(
                "PredTAD has no tracks to train on: set predtad.tracks or predtad.sheet."
            )
        for chrom in settings.test_chroms if settings.split == "chromosome" else ():
            match_chrom(chrom, self._genome.sizes, "For predtad.test_chroms: the genome")
        if not config.predtad.labels and (source := contact_map(config)):
            resolution = config.get("enhance", {}).get("resolution") or None
            check_sizes(open_map(source, resolution).bins.sizes, self._genome, str(source))
            config.predtad.labels = str(self._workdir / CALLS)
            config.predtad.label_format = (
                "domains" if config.tads.method == "topdom" else "boundaries"
            )
            inputs.append(self._workdir / CALLS)
        # The sheet's other samples are no concern of this stage.
        inputs = [path for path in inputs if path != self._paths.get("sheet")]
        described = self._config.predtad.to_dict() | {"seed": config.seed}
        described["tracks"] = [file.track for file in files]
        run = functools.partial(training.train_and_evaluate, config, self._workdir / "predtad")
        return Stage("predtad", described, inputs, run, self._reader([SampleFiles("", files)]))

    def predict(self) -> list[Stage]:
        stages: list[Stage] = []
        for sample in self._samples(self._config.predict.samples, predicted=True):
            name = "predict/" + re.sub(r"[^\w-]", "_", sample.name)
            if name in (stage.name for stage in stages):
                raise InputError(f"two samples would share the folder {name}. Rename one.")
            run = functools.partial(
                predict_files,
                self._workdir / name,
                self._assembly,
                sample.tracks,
                name=sample.name,
                **self._options(),
            )
            stages.append(
                Stage(name, *self._depends([sample], predicted=True), run, self._reader([sample]))
            )
        return stages

    def compare(self) -> Stage:
        section, seed = self._config.compare, self._config.seed
        samples = self._compared()
        settings, inputs = self._depends(samples, predicted=not all(s.boundaries for s in samples))
        blacklist = file_of(self._config, "compare.blacklist")
        run = functools.partial(
            compare_files,
            self._workdir / "compare",
            self._assembly,
            samples,
            blacklist=blacklist,
            seed=seed,
            **self._options(),
        )
        settings |= section.to_dict() | {"seed": seed}
        return Stage(
            "compare", settings, [*inputs, *filter(None, [blacklist])], run, self._reader(samples)
        )

    def genes(self) -> Stage:
        section, comparison = self._config.genes, self._workdir / "compare"
        given = {field: section[field] for field in GENE_FIELDS}
        for field in ("genes", "expression", "gene_list", "gene_sets", "patients"):
            given[field] = file_of(self._config, f"genes.{field}") or ""
        given["genes"] = given["genes"] or self._paths.get("genes")
        if not given["genes"]:
            raise InputError("the stage genes needs a gene table: set genes.genes.")
        inputs = GeneInputs(**given)
        options = {
            field: section[field] for field in ("window", "uncertain", "loci", "permutations")
        }
        cutoffs = Cutoffs(section.max_p, section.min_log2_fold, section.adjusted)
        # The last stage reads its tables now as well, so that a fault in one costs no work.
        genes, _, _ = inputs.load(self._genome, [one.name for one in self._compared()], cutoffs)
        named_loci(section.loci, genes, self._genome)
        run = functools.partial(
            report_genes,
            comparison,
            self._workdir / "genes",
            inputs,
            cutoffs=cutoffs,
            seed=self._config.seed,
            **options,
        )
        files = [
            comparison / "comparison.json",
            comparison / "profiles.npz",
            *map(Path, inputs.files),
        ]
        return Stage("genes", section.to_dict() | {"seed": self._config.seed}, files, run)

    def _compared(self) -> list[SampleFiles]:
        section = self._config.compare
        normal = section.normal or self._config.predtad.sample
        listed = [name for name in self._sheet_names() if name.lower() != normal.lower()]
        if not normal or not (section.others or listed):
            raise InputError(
                "the stage compare needs compare.normal, and another sample in the sheet."
            )
        names = [normal, *(section.others or listed)]
        first, *others = self._samples(names, predicted=not section.called)
        # The study's map is of the sample that PredTAD learns from, and says more than its tracks.
        mapped = "tads" in self._config and normal.lower() == self._config.predtad.sample.lower()
        if mapped and not section.called and not self._config.get("enhance", {}).get("chroms"):
            first = dataclasses.replace(first, boundaries=self._workdir / CALLS)
        if section.called and not first.boundaries:
            raise InputError(f"compare.called needs a `boundaries` row for {normal} in the sheet.")
        return [first, *others]

    def _sheet_names(self) -> list[str]:
        if "sheet" not in self._paths:
            raise InputError(
                "the stages predict and compare take their samples from predtad.sheet."
            )
        return list(read_sheet(self._paths["sheet"]))

    def _samples(self, names: list[str], *, predicted: bool) -> list[SampleFiles]:
        everyone, samples = self._sheet_names(), []
        for sample in find_samples(list(map(str, names)) or everyone, self._paths["sheet"]):
            called = None if predicted else sample.boundaries
            if not called and not self._known & {file.track for file in sample.tracks}:
                check_names([file.track for file in sample.tracks] or ["(none)"], self._known)
            chain = self._paths.get("chain")
            tracks = [
                dataclasses.replace(file, chain=file.chain or chain) for file in sample.tracks
            ]
            samples.append(SampleFiles(sample.name or "sample", tracks, called))
        return samples

    def _reader(self, samples: list[SampleFiles]) -> Callable[[], object]:
        return lambda: [
            len(load_sample(self._genome, s.tracks).tracks) for s in samples if s.tracks
        ]

    def _options(self) -> dict[str, Any]:
        annotation, gaps = training.annotation_files(self._config), self._paths.get("gaps")
        return {"model": self._model, "gaps": gaps, "annotation": annotation, "skip_unknown": True}

    def _depends(
        self, samples: list[SampleFiles], *, predicted: bool
    ) -> tuple[dict[str, Any], list[Path]]:
        inputs = [path for field, path in self._paths.items() if field not in ("sheet", "labels")]
        inputs += [path for one in samples for file in one.tracks for path in file.paths]
        inputs += [one.boundaries for one in samples if one.boundaries]
        if predicted and self._model:
            inputs += [self._model / "model.json"]
        for path in inputs:
            if not path.exists() and not path.is_relative_to(self._workdir):
                raise InputError(f"no file {path}.")
        tracks = [[one.name, *(file.track for file in one.tracks)] for one in samples]
        return {"assembly": self._config.predtad.assembly, "samples": tracks}, inputs
