"""Every verb in turn, on a simulated study."""

import logging
from pathlib import Path

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from predtad.config import default_config
from predtad.inputs.track_files import gather_tracks
from predtad.simulate import write_study
from predtad.workflows.changes import compare_files, find_samples
from predtad.workflows.genes import GeneInputs, report_genes
from predtad.workflows.predict import predict_files
from predtad.workflows.workdir import train_and_evaluate

_LOG = logging.getLogger(__name__)
_MARK = "SIMULATED.txt"


def run_demo(out_dir: PathLike, *, seed: int = 0) -> None:
    """Writes data/, model/, tumour/, compare/ and genes/."""
    out = Path(out_dir).expanduser()
    if out.exists() and any(out.iterdir()) and not (out / _MARK).exists():
        raise InputError(f"{out} holds other files. Name a new folder for the demo.")
    data = out / "data"
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARK).write_text("Everything here is simulated, by `predtad demo`.\n", encoding="utf-8")
    write_study(data, seed=seed)
    sizes, sheet = data / "genome.sizes", data / "samples.tsv"

    _LOG.info("1. train: a model of the simulated normal sample")
    config = default_config()
    config.update(data_dir=str(data), seed=seed)
    config.predtad.update(
        assembly=sizes.name,
        sheet=sheet.name,
        sample="normal",
        labels="normal.boundaries.bed",
        test_chroms=("1", "8"),
    )
    train_and_evaluate(config, out / "model")
    _LOG.info("2. predict: the tumour's boundaries from its tracks")
    tracks = gather_tracks(sheet=sheet, sample="tumour")
    predict_files(out / "tumour", sizes, tracks, name="tumour", model=out / "model")
    _LOG.info("3. compare: the tumour's tracks against the normal sample's Hi-C")
    samples = find_samples([str(data / "normal.boundaries.bed"), "tumour"], sheet)
    compare_files(out / "compare", sizes, samples, model=out / "model", seed=seed)
    _LOG.info("4. genes: what lies beside the changes, uncertain ones included")
    inputs = GeneInputs(
        data / "genes.tsv",
        expression=data / "expression.tsv",
        contrast="tumour_vs_normal",
        gene_sets=data / "pathways.gmt",
        patients=data / "patients.tsv",
        survival_column="marker",
    )
    report_genes(out / "compare", out / "genes", inputs, uncertain=True, seed=seed)
