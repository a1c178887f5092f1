import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import predtad
from hicarn_jax.common.errors import InputError
from predtad.genes.expression import Cutoffs, contrast_sign


@pytest.fixture
def genes(small, bed):
    starts = {"FAR": 1.0, "BEYOND": 4.45, "LEFT": 4.75, "RIGHT": 5.9, "OUT": 6.2}
    rows = [
        ("chr1", round(x * 1e6), round(x * 1e6) + 1000, "+", n, f"ENSG0{i}.2")
        for i, (n, x) in enumerate(starts.items())
    ]
    return predtad.read_genes(bed(rows, "strand", "symbol", "gene_id"), small)


@pytest.fixture(scope="module")
def simulated(study, genome, truth):
    genes = predtad.join_expression(
        predtad.read_genes(study / "genes.tsv", genome), study / "expression.tsv"
    )
    return (
        predtad.compare_called(genome, truth),
        genes,
        predtad.read_gene_sets(study / "pathways.gmt"),
    )


def test_adjacent_domains_rank_before_nearer_genes(small, bed, genes):
    def lists(*middles):
        return predtad.load_boundaries(
            bed([("chr1", x - 10**5, x + 10**5) for x in middles]), small
        )

    both = (4_600_000, 7_000_000)
    comparison = predtad.compare_called(small, {"n": lists(*both, 5_000_000), "t": lists(*both)})
    near = predtad.genes_near_changes(comparison, genes)
    assert near[["symbol", "adjacent", "distance"]].to_numpy().tolist() == [
        ["LEFT", True, 149_000],
        ["RIGHT", True, 800_000],
        ["BEYOND", False, 449_000],
    ]
    moved = genes.assign(
        expression=np.where(genes.symbol == "LEFT", "unchanged", "up"),
        coding=genes.symbol != "RIGHT",
    )
    assert list(predtad.genes_near_changes(comparison, moved).symbol) == ["BEYOND", "LEFT", "RIGHT"]


@pytest.mark.parametrize(
    "text",
    [
        '"","baseMean","log2FoldChange","pvalue","padj"\n"ENSG00.7",9,2.5,1e-9,1e-8\n'
        '"ENSG01.1",9,-3,1e-5,0.001\n"ENSG02.1",9,4,0.01,0.2\n"ENSG03.1",0,NA,NA,NA\n',
        "logFC\tlogCPM\tPValue\tFDR\nFAR\t2.5\t1\t1e-9\t1e-8\nBEYOND\t-3\t1\t1e-5\t0.001\nLEFT\t4\t1\t0.01\t0.2\n",
        "ID;Gene.symbol;logFC;P.Value;adj.P.Val\n1_at;Far;2,5;1E-09;1E-08\n2_at;Far;0,1;0,8;0,9\n"
        "3_at;Beyond;-3;1E-05;0,001\n4_at;Left;4;0,01;0,2\n",
    ],
    ids=["DESeq2", "edgeR", "limma"],
)
def test_expression_tables(tmp_path, genes, text):
    (path := tmp_path / "de.txt").write_text(text)
    untested = ["not tested"] * 2
    assert list(predtad.join_expression(genes, path).expression) == [
        "up",
        "down",
        "unchanged",
        *untested,
    ]
    turned = predtad.join_expression(genes, path, -1, Cutoffs(adjusted=False))
    assert list(turned.expression) == ["down", "up", "down", *untested]


def test_the_contrast_must_be_stated():
    assert [contrast_sign(c, ["N", "T"]) for c in ("t_vs_n", "N vs T")] == [1, -1]
    with pytest.raises(InputError, match="T_vs_N or N_vs_T"):
        contrast_sign("", ["N", "T"])


def test_enrichment_equals_a_direct_hypergeometric_sum(simulated):
    comparison, genes, sets = simulated

    def near(boundaries):
        return {
            symbol
            for b in boundaries.itertuples()
            for symbol in genes.symbol[
                (genes.chrom == b.chrom)
                & (genes.end >= b.start - 10**6)
                & (genes.start <= b.end + 10**6)
            ]
        }

    changes = comparison.changes
    background = near(changes[changes.change != "not assessable"])
    selected = near(changes[changes.change == "lost"]) & set(
        genes.symbol[genes.expression != "unchanged"]
    )
    table = predtad.enrich(comparison, genes, sets, permutations=500)
    lost = table[table.change == "lost"]
    assert len(lost) == len(sets)
    for row in lost.itertuples():
        members = set(sets[row.gene_set]) & background
        total, size, drawn = len(background), len(members), len(selected)
        ways = sum(
            math.comb(size, k) * math.comb(total - size, drawn - k)
            for k in range(len(members & selected), min(size, drawn) + 1)
        )
        assert row.p == pytest.approx(ways / math.comb(total, drawn), rel=1e-9)
        assert set(row.genes.split()) == members & selected
    np.testing.assert_allclose(lost.fdr, stats.false_discovery_control(lost.p))
    assert table.gene_set[0] == "planted beside changes"


def test_one_cluster_of_genes_fools_the_hypergeometric_test_but_not_the_permutation(simulated):
    comparison, genes, _ = simulated
    lost = comparison.changes[comparison.changes.change == "lost"].iloc[0]
    family = genes.symbol[(genes.chrom == lost.chrom) & (abs(genes.start - lost.start) < 600_000)]
    table = predtad.enrich(comparison, genes.drop(columns="expression"), {"family": list(family)})
    row = table[table.change == "lost"].iloc[0]
    assert row.p < 1e-5
    assert row.permutation_p > 0.02


def test_cox_maximises_the_partial_likelihood_and_curves_are_kaplan_meiers(study):
    patients = (
        pd.read_csv(study / "patients.tsv", sep="\t").drop_duplicates("time").sort_values("time")
    )
    high, event = (
        (patients.marker > patients.marker.median()).to_numpy(),
        patients.event.to_numpy() == 1,
    )

    def loss(beta):
        at_risk = np.cumsum(np.exp(beta * high)[::-1])[::-1]
        return -(beta * high - np.log(at_risk))[event].sum()

    beta = optimize.minimize_scalar(loss).x
    curvature = (loss(beta + 1e-3) - 2 * loss(beta) + loss(beta - 1e-3)) / 1e-6
    result = predtad.analyse_survival(patients, "MARKER")
    assert result.tests.hazard_ratio[0] == pytest.approx(np.exp(beta), rel=1e-5)
    assert result.tests.p[0] == pytest.approx(
        2 * stats.norm.sf(abs(beta) * curvature**0.5), rel=1e-3
    )
    product = np.prod(1 - event[high] / np.arange(high.sum(), 0, -1))
    assert result.curves["high"].survival.iloc[-1] == pytest.approx(product)


def test_events_coded_one_and_two_are_refused():
    patients = pd.DataFrame({"time": [1, 2, 3, 4], "status": [1, 2, 2, 1], "x": [1, 2, 3, 4]})
    with pytest.raises(InputError, match="'2' is not 1 for an event or 0"):
        predtad.analyse_survival(patients, "x")
