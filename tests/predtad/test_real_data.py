import json

import numpy as np
import pandas as pd
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from predtad.inputs.labels import label_bins
from predtad.inputs.liftover import read_chain
from predtad.model.scores import count_matches, score_bins

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(data_dir):
    return data_dir / "epigenome"


@pytest.fixture(scope="module")
def hg19(folder):
    return predtad.load_genome("hg19", folder / "annotation/hg19.gap.tsv.gz")


def test_the_papers_counts(folder, hg19):
    assert len(predtad.load_boundaries(folder / "GM12878/tads.bed.gz", hg19)) == 3097
    lists = {
        n: predtad.load_boundaries(folder / n / "boundaries.bed.gz", hg19)
        for n in ("MCF10A", "MCF7")
    }
    found_in = predtad.compare_called(hg19, lists).changes.found_in.value_counts()
    assert (found_in["MCF10A"], found_in["MCF7"]) == (570, 566)


def test_the_shipped_model_on_ctcf_alone(folder, hg19):
    sample = predtad.load_sample(
        hg19, {"CTCF": folder / "GM12878/peaks/CTCF.ENCFF833FTF.narrowPeak.gz"}
    )
    labels = label_bins(predtad.load_boundaries(folder / "GM12878/tads.bed.gz", hg19), sample)
    labels[~hg19.on(["chr1", "chr8", "chr19"])] = np.nan
    scores = score_bins(sample, predtad.predict(sample).probability, labels)
    assert scores["auc"] >= 0.76
    assert scores["calibration_error"] < 0.03


def test_hg38_gives_the_boundaries_of_hg19(folder, hg19):
    peaks = folder / "formats/MCF10A_CTCF_hg38.narrowPeak.gz"
    with pytest.raises(InputError, match="looks like hg38, not hg19"):
        predtad.load_sample(hg19, {"CTCF": peaks})
    new = predtad.predict(
        predtad.load_sample(predtad.load_genome("hg38"), {"CTCF": peaks})
    ).boundaries
    old = predtad.predict(
        predtad.load_sample(hg19, {"CTCF": folder / "MCF10A/peaks/CTCF.narrowPeak.gz"})
    ).boundaries
    middles = new.assign(start=new.start + 100_000, end=new.start + 100_001)
    lifted = read_chain(folder / "annotation/hg38ToHg19.over.chain.gz").lift(
        middles, hg19, "boundaries"
    )
    assert count_matches(lifted, old) > 0.97 * max(len(new), len(old))


def test_genes_boundaries_and_signal_of_another_build_are_refused(folder, hg19):
    hg38 = predtad.load_genome("hg38")
    with pytest.raises(InputError, match="looks like hg19"):
        predtad.read_genes(folder / "formats/refFlat_chr21_chr22.txt.gz", hg38)
    with pytest.raises(InputError, match="looks like hg19"):
        predtad.load_boundaries(folder / "MCF7/boundaries.bed.gz", hg38)
    with pytest.raises(InputError, match="lengths of hg38"):
        predtad.load_sample(hg19, {"CTCF": folder / "formats/MCF10A_CTCF_100_regions_hg38.bw"})


def test_the_worked_example(run, folder, tmp_path):
    lists = [folder / name / "boundaries.bed.gz" for name in ("MCF10A", "MCF7")]
    assert run("compare", tmp_path / "c", *lists, "--assembly=hg19")[0] == 0
    assert json.loads((tmp_path / "c" / "comparison.json").read_text())["trust"] is None
    status, _ = run(
        *("genes", tmp_path / "c", tmp_path / "g", "--contrast=MCF7_vs_MCF10A", "--locus=RET"),
        f"--genes={folder}/annotation/hg19.genes.ensembl.tsv.gz",
        f"--expression={folder}/downstream/MCF7_vs_MCF10A.deseq2.tsv.gz",
        f"--patients={folder}/downstream/GSE7390_survival.tsv.gz",
        *("--survival_column=er", "--time_column=t.tdm", "--event_column=e.tdm"),
    )
    assert status == 0
    ret = pd.read_csv(tmp_path / "g" / "genes.tsv", sep="\t").query("symbol == 'RET'").iloc[0]
    assert (ret.boundary, ret.change, ret.expression) == ("chr10:43600000-43800000", "lost", "up")
    assert ret["rank"] <= 50
    assert ret.marginal
    assert ret.adjacent
    # Tumours with the oestrogen receptor spread later.
    assert pd.read_csv(tmp_path / "g" / "survival.tsv", sep="\t").hazard_ratio[0] < 1
