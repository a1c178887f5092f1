"""Patients, gene lists and gene sets, as databases export them and people type them."""

import pandas as pd
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from predtad.inputs.gene_lists import listed_genes
from predtad.report.locus import named_loci

CBIOPORTAL = """\
#Patient Identifier\tTherapy\tOverall Survival (Months)\tOverall Survival Status\tRET
#STRING\tSTRING\tNUMBER\tSTRING\tNUMBER
PATIENT_ID\tTHERAPY\tOS_MONTHS\tOS_STATUS\tRET
P1\tNone\t1.5\t1:DECEASED\t1
P2\tTamoxifen\t2.5\t1:DECEASED\t2
P3\tnone\t3.5\t0:LIVING\t3
P4\tTamoxifen\t[Not Available]\t0:LIVING\t4
P5\tNone\t5.5\t1:DECEASED\t5
P6\t[Unknown]\t6.5\t0:LIVING\t6
P7\tTamoxifen\t7.5\t0:LIVING\t'--
"""
GENES = pd.DataFrame({"symbol": list("ABCDEF"), "gene_id": [f"ENSG0{n}" for n in range(6)]})


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "table.txt").write_text(text)
        return path

    return save


def test_a_clinical_read_table_cbioportal(saved):
    groups = [
        predtad.analyse_survival(saved(CBIOPORTAL), column).groups.to_numpy().tolist()
        for column in ("therapy", "RET")
    ]
    assert groups == [[["none", 3, 2], ["tamoxifen", 2, 1]], [["low", 3, 2], ["high", 2, 1]]]


@pytest.mark.parametrize(
    ("old", "new", "column", "message"),
    [
        ("P5", "P2", "RET", "line 8, column PATIENT_ID: 'P2' comes twice"),
        ("\t3\n", "\t-Inf\n", "RET", "line 6, column RET: '-Inf' is not finite"),
        ("none", "none.", "therapy", "3 value.s.: none, none., tamoxifen"),
    ],
)
def test_faulty_patients_are_refused(saved, old, new, column, message):
    with pytest.raises(InputError, match=message):
        predtad.analyse_survival(saved(CBIOPORTAL.replace(old, new)), column)


@pytest.mark.parametrize(
    "text",
    [
        "a\nB\nd\n",
        "NM_3\tB \nNM_4\tZZ\nNM_5\tA\nNM_6\tD\n",
        "Gene\nENSG00.9\nB\nD\n",
        "A, B, D",
        "gene,id\nA,ENSG00\nB,ENSG01.4\nold name,ENSG03\n",
    ],
)
def test_gene_lists(saved, text):
    assert list(GENES.symbol[listed_genes(GENES, saved(text))]) == ["A", "B", "D"]
    with pytest.raises(InputError, match="names none of the genes"):
        listed_genes(GENES, ["ZZ"])


def test_a_gene_list_typed_as_a_paragraph_is_not_cut_to_one_column(saved):
    with pytest.raises(InputError, match=r"other columns \(B, C, E\)"):
        listed_genes(GENES, saved("A, B, C\nD, E\n"))


def test_gene_sets_saved_by_a_spreadsheet(saved):
    text = '"one; big";;A;B;C;D;E\r\n;;;;;;\r\ntwo;its text;A;F;;;\r\n'
    assert predtad.read_gene_sets(saved(text)) == {"one; big": list("ABCDE"), "two": ["A", "F"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gs_name,entrez,symbol\none,1,A\none,2,B\n", "no row has 5 genes"),
        ("one,A,B,C,D,E,F\ntwo,B,A,C,D,E,F\n", r"second column has genes \(A, B\)"),
    ],
    ids=["a row for each gene", "no descriptions"],
)
def test_gene_sets_of_another_layout_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        predtad.read_gene_sets(saved(text))


def test_a_locus_is_written_as_for_hicarn_plot(small):
    (locus,) = named_loci(["1:4-5.5Mb"], GENES, small)
    assert (locus.chrom, locus.start, locus.end) == ("chr1", 4_000_000, 5_500_000)
