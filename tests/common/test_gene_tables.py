import pandas as pd
import pytest

from hicarn_jax.common.gene_tables import read_genes


def gtf(*rows):
    return "".join("chr1\tsrc\t{}\t{}\t{}\t.\t{}\t.\t{}\n".format(*row) for row in rows)


A, B = 'gene_id "ENSG01.4"; gene_name "AA";', 'gene_id "ENSG02.1"; gene_name "BB";'
GENE_FILES = {
    "gtf": "##format: gtf\n"
    + gtf(
        ("gene", 101, 900, "+", A + ' gene_type "protein_coding";'),
        ("exon", 101, 200, "+", A),
        ("gene", 2001, 3000, "-", B + ' gene_type "lncRNA";'),
    ),
    "gtf of exons": gtf(
        ("exon", 101, 200, "+", A), ("CDS", 800, 900, "+", A), ("exon", 2001, 3000, "-", B)
    ),
    "gtf with no biotypes": gtf(
        ("gene", 101, 900, "+", A), ("CDS", 800, 900, "+", A), ("gene", 2001, 3000, "-", B)
    ),
    "gtf with one gene line": gtf(
        ("gene", 101, 900, "+", A + ' gene_type "protein_coding";'),
        ("exon", 2001, 3000, "-", B + ' gene_type "lncRNA";'),
    ),
    "RefSeq's gtf": gtf(
        ("gene", 101, 900, "+", 'gene_id "1"; description "host gene 7"; gene "AA";'),
        ("CDS", 101, 900, "+", 'gene_id "1";'),
        ("gene", 2001, 3000, "-", 'gene_id "2"; note "x; gene 8"; gene_synonym "Z"; gene "BB";'),
    ),
    "gff3": gtf(
        ("chromosome", 1, 9000, ".", "ID=chr1"),
        ("gene", 101, 900, "+", "ID=gene:1;description=a gene 7;Name=AA;gene_id=E1"),
        ("mRNA", 101, 900, "+", "ID=t1;Parent=gene:1;Name=AA-201"),
        ("exon", 101, 200, "+", "Parent=t1"),
        ("ncRNA_gene", 2001, 3000, "-", "ID=gene:2;Name=BB"),
    ),
    "bed12": "chr1\t100\t900\tAA\t0\t+\t150\t400\t0\t1\t800,\t0,\n"
    "chr1\t2000\t3000\tBB\t0\t-\t3000\t3000\t0\t1\t1000,\t0,\n",
    "refGene": "5\tNM_1\tchr1\t+\t100\t900\t150\t400\t1\t100,\t900,\t0\tAA\tcmpl\tcmpl\t0,\n"
    "5\tNR_3\tchr1\t-\t2000\t3000\t3000\t3000\t1\t2000,\t3000,\t0\tBB\tunk\tunk\t-1,\n",
    "refFlat": "AA\tNM_1\tchr1\t+\t100\t500\t150\t400\t1\t100,\t500,\n"
    "AA\tNR_2\tchr1\t+\t300\t900\t900\t900\t1\t300,\t900,\n"
    "BB\tNR_3\tchr1\t-\t2000\t3000\t3000\t3000\t1\t2000,\t3000,\n",
    "table": "Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand,Gene type\n"
    "BB,1,2000,3000,-1,lncRNA\nAA,1,100,900,1,protein_coding\n",
}


@pytest.mark.parametrize("form", GENE_FILES)
def test_every_gene_format_gives_the_same_genes(tmp_path, form):
    (tmp_path / "genes").write_text(GENE_FILES[form])
    genes = read_genes(tmp_path / "genes")
    assert genes[["symbol", "start", "end", "tss", "coding"]].to_numpy().tolist() == [
        ["AA", 100, 900, 100, True],
        ["BB", 2000, 3000, 2999, False],
    ]
    pd.testing.assert_frame_equal(read_genes(genes), genes, check_dtype=False)
    assert (
        len(read_genes(tmp_path / "genes", chrom="1")),
        len(read_genes(tmp_path / "genes", chrom="2")),
    ) == (2, 0)


def test_copies_of_a_gene_far_apart_are_two_genes(tmp_path):
    rows = [
        ("exon", start, start + 99, "+", f'gene_id "U1"; transcript_id "{name}";')
        for name, start in (("a", 1), ("a", 501), ("b", 901), ("b", 401), ("c", 130_000_001))
    ]
    (tmp_path / "genes").write_text(gtf(*rows))
    genes = read_genes(tmp_path / "genes")
    assert list(zip(genes.start, genes.end, strict=True)) == [(0, 1000), (130_000_000, 130_000_100)]
