from pathlib import Path

import pandas as pd
import pytest

import predtad
from hicarn_jax.common.intervals import read_intervals
from predtad.workflows.changes_folder import read_comparison

SAVED = Path(__file__).parents[1] / "saved_records" / "1"


@pytest.fixture
def assembly(study):
    return f"--assembly={study / 'genome.sizes'}"


@pytest.mark.slow
def test_predictions_bring_their_genome_and_meet_called_boundaries(run, study, assembly, tmp_path):
    a, b, c, g = (tmp_path / name for name in "abcg")
    run("predict", a, assembly, f"--sheet={study / 'samples.tsv'}", "--sample=normal")
    run("predict", b, assembly, f"--tracks=CTCF={study / 'normal.CTCF.narrowPeak'}")
    status, error = run("compare", c, a / "boundaries.bed", b)
    counts = pd.read_csv(c / "counts.tsv", sep="\t", index_col=0).boundaries
    assert (status, counts["lost"], counts["gained"]) == (0, 0, 0)
    assert "none is lost or gained" in error
    assert list(read_comparison(c).boundaries["b"].start) == list(
        read_intervals(b / "boundaries.bed").start
    )
    status, error = run(
        "genes", c, g, f"--genes={study / 'genes.tsv'}", f"--gene_sets={study / 'pathways.gmt'}"
    )
    assert (status, len(pd.read_csv(g / "genes.tsv", sep="\t"))) == (0, 0)
    assert f"{counts['uncertain']} uncertain changes are left out" in error
    for folder in (c, g):
        assert "none is lost or gained" in (folder / "report.html").read_text()
    assert (
        "predicted in the given genome, but --assembly is hg19"
        in run("compare", c, a, b, "--assembly=hg19")[1]
    )
    assert run("compare", c, study / "tumour.boundaries.bed", b)[0] == 0
    assert read_comparison(c).samples == ["tumour", "b"]


def test_lists_need_an_assembly(run, study, tmp_path):
    lists = [study / f"{name}.boundaries.bed" for name in ("normal", "tumour")]
    assert run("compare", tmp_path / "c", *lists) == (
        1,
        "predtad: name the samples' build, as in --assembly=hg38.\n",
    )


def test_a_comparison_of_format_1_opens():
    comparison = read_comparison(SAVED / "comparison")
    genes = pd.DataFrame(
        {"chrom": "c", "start": [1_500_000], "end": 1_500_100, "strand": "+", "symbol": "A"}
    )
    near = predtad.genes_near_changes(comparison, genes)
    assert near[["change", "boundary", "distance"]].to_numpy().tolist() == [
        ["lost", "c:1100000-1300000", 200_000]
    ]
    assert comparison.profiles["n", "CTCF"].shape == (300,)


@pytest.mark.slow
def test_a_prediction_of_format_1_is_compared(run, study, assembly, tmp_path):
    record = (SAVED / "prediction.json").read_text().replace("STUDY", str(study))
    (tmp_path / "prediction.json").write_text(record)
    words = ("compare", tmp_path / "c", study / "normal.boundaries.bed", tmp_path)
    assert "does not record" in run(*words)[1]
    assert run(*words, assembly)[0] == 0
    assert read_comparison(tmp_path / "c").samples == ["normal", "tumour"]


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
def test_the_demo_needs_no_argument_and_finds_what_it_planted(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("demo")[0] == 0
    tmp_path /= "predtad-demo"
    assert (
        pd.read_csv(tmp_path / "genes" / "pathways.tsv", sep="\t").gene_set[0]
        == "planted beside changes"
    )
    assert (pd.read_csv(tmp_path / "genes" / "survival.tsv", sep="\t").low_95 > 1).all()
