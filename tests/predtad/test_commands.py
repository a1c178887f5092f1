import json
import subprocess
import sys

import pandas as pd
import pytest

import predtad
from hicarn_jax.common.intervals import read_intervals
from predtad.changes.trust import trust_statement
from predtad.model.scores import count_matches


@pytest.fixture
def assembly(study):
    return f"--assembly={study / 'genome.sizes'}"


@pytest.fixture
def config(study, tmp_path):
    (tmp_path / "config.py").write_text(
        "from predtad.config import default_config\n"
        "def get_config():\n"
        "    config = default_config()\n"
        f"    config.data_dir = {str(study)!r}\n"
        "    config.predtad.update(assembly='genome.sizes', labels='normal.boundaries.bed',\n"
        "        tracks=('CTCF=normal.CTCF.narrowPeak',), test_chroms=(1,), folds=2, trees=30)\n"
        "    return config\n"
    )
    return tmp_path / "config.py"


def test_train_writes_a_model_that_predict_uses(run, config, study, assembly, truth, tmp_path):
    model, out = tmp_path / "model", tmp_path / "out"
    assert (
        run(
            "train", f"--config={config}", f"--workdir={model}", "--config.predtad.genes=genes.tsv"
        )[0]
        == 0
    )
    assert json.loads((model / "metrics.json").read_text())["held_out"]["auc"] > 0.8
    assert set(read_intervals(model / "probability.bedGraph").chrom) == {"chr1"}
    assert list(pd.read_csv(model / "importance_by_track.tsv", sep="\t").track) == ["CTCF", "genes"]
    assert (model / "report.html").read_text().count("<img") == 3
    tracks = f"--tracks=ctcf={study / 'tumour.CTCF.narrowPeak'}"
    assert run("predict", out, assembly, tracks, f"--model={model}")[0] == 0
    assert count_matches(read_intervals(out / "boundaries.bed"), truth["tumour"]) > 0.6 * len(
        truth["tumour"]
    )
    assert read_intervals(out / "probability.bedGraph").score.between(0, 1).sum() == 18_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("--config.predtad.lables=x", "no field predtad.lables"),
        ("--config.predtad.labels=gone.bed", "which predtad.labels names"),
        ("--config.predtad.feature_set=best", "context or paper"),
        ("--config.predtad.tracks=CTCF=gone.bed", "no file"),
        ("--config.predtad.assembly=hg37", "known by name are hg19"),
    ],
)
def test_bad_configs_get_one_line_and_leave_nothing(run, config, tmp_path, change, message):
    status, error = run("train", f"--config={config}", f"--workdir={tmp_path / 'model'}", change)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["config.py"]


@pytest.mark.slow
def test_predictions_are_compared_from_their_shared_tracks(run, study, assembly, tmp_path):
    run("predict", tmp_path / "a", assembly, f"--sheet={study / 'samples.tsv'}", "--sample=normal")
    run("predict", tmp_path / "b", assembly, f"--tracks=CTCF={study / 'normal.CTCF.narrowPeak'}")
    lists = [tmp_path / name / "boundaries.bed" for name in "ab"]
    assert lists[0].read_text().splitlines()[1:] != lists[1].read_text().splitlines()[1:]
    status, error = run("compare", tmp_path / "c", *lists, assembly)
    counts = pd.read_csv(tmp_path / "c" / "counts.tsv", sep="\t", index_col=0).boundaries
    assert (status, counts["lost"], counts["gained"]) == (0, 0, 0)
    assert trust_statement() in error
    assert (
        run(
            "genes",
            tmp_path / "c",
            tmp_path / "g",
            f"--genes={study / 'genes.tsv'}",
            f"--gene_sets={study / 'pathways.gmt'}",
        )[0]
        == 0
    )
    for folder in "cg":
        assert trust_statement() in (tmp_path / folder / "report.html").read_text()
    status, error = run(
        "compare", tmp_path / "d", lists[0], f"x={study / 'tumour.boundaries.bed'}", assembly
    )
    assert status == 1
    assert "for every sample or for none" in error


def test_compare_then_genes_on_called_boundaries(run, study, assembly, truth, tmp_path):
    lists = [study / f"{name}.boundaries.bed" for name in ("normal", "tumour")]
    assert run("compare", tmp_path / "c", *lists, assembly)[0] == 0
    gone = truth["normal"].merge(truth["tumour"], how="left", on=["chrom", "start"], indicator=True)
    assert list(read_intervals(tmp_path / "c" / "lost.bed").start) == list(
        gone.start[gone._merge == "left_only"]
    )
    words = [f"--genes={study / 'genes.tsv'}", f"--expression={study / 'expression.tsv'}"]
    status, error = run("genes", tmp_path / "c", tmp_path / "g", *words)
    assert status == 1
    assert "tumour_vs_normal or normal_vs_tumour" in error
    for contrast, state in (("tumour_vs_normal", "up"), ("normal_vs_tumour", "down")):
        run(
            "genes",
            tmp_path / "c",
            tmp_path / "g",
            *words,
            f"--contrast={contrast}",
            "--locus=chr1:1-2,000,000",
        )
        genes = pd.read_csv(tmp_path / "g" / "genes.tsv", sep="\t")
        assert set(genes.expression[genes.distance == 0]) == {state}


@pytest.mark.slow
def test_the_demo_finds_what_it_planted_and_loads_no_jax(tmp_path):
    program = (
        "import sys; from predtad.cli import main; status = main();"
        "own = {m.split('.')[1] for m in sys.modules if m.startswith('hicarn_jax.')};"
        "sys.exit(status or 'jax' in sys.modules or own != {'common'})"
    )
    subprocess.run([sys.executable, "-c", program, "demo", tmp_path], check=True)
    assert (
        pd.read_csv(tmp_path / "genes" / "pathways.tsv", sep="\t").gene_set[0]
        == "planted beside changes"
    )
    assert (pd.read_csv(tmp_path / "genes" / "survival.tsv", sep="\t").low_95 > 1).all()


def test_help_imports_no_heavy_library():
    program = "import sys; from predtad.cli import main; main(); sys.exit('pandas' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert all(verb in result.stdout for verb in ("train", "predict", "compare", "genes", "demo"))


def test_every_public_name_loads():
    assert all(callable(getattr(predtad, name)) for name in predtad.__all__)
