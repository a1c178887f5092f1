"""Genes from a GTF, a GFF3, a genePred, a BED or a table."""

import dataclasses

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from hicarn_jax.common.cells import Table
from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import CHROM_NAMES, END_NAMES, START_NAMES, intervals_of
from hicarn_jax.common.ranges import overlap_groups
from hicarn_jax.common.tables import Source, drop_rows, label_of, read_chunks
from hicarn_jax.common.tracks.builds import Assembly
from hicarn_jax.common.tracks.placing import place

_SYMBOL_NAMES = ("symbol", "gene_name", "gene_symbol", "hgnc_symbol", "external_gene_name", "name2")
_ID_NAMES = ("ensembl", "gene_id", "ensembl_gene_id", "Gene stable ID", "ensgene")
_BIOTYPE_NAMES = ("biotype", "gene_biotype", "gene_type")
_START_NAMES = (*START_NAMES, "txStart", "start_position", "Gene start (bp)")
_END_NAMES = (*END_NAMES, "txEnd", "end_position", "Gene end (bp)")
_CHROM_NAMES = (*CHROM_NAMES, "chromosome_name", "Chromosome/scaffold name")
_STRANDS = {"+": "+", "-": "-", "1": "+", "+1": "+", "-1": "-"}
# By their widths, UCSC's genePred, refFlat, extended genePred and refGene: the places of the
# symbol and of the chromosome, which the strand, the ends and the coding ends follow.
_GENE_PREDS = {10: (0, 1), 11: (0, 2), 12: (0, 1), 15: (11, 1), 16: (12, 2)}


def read_genes(
    source: Source, genome: Assembly | None = None, *, chrom: str | None = None
) -> pd.DataFrame:
    """Reads genes. Where the source says nothing of which are coding, all count as coding.

    Args:
        source: A GTF, GFF3, refFlat, genePred or BED, or a table or data frame with chrom,
            start, end, strand and symbol, and perhaps gene_id, biotype and housekeeping.
        genome: From `load_genome`. If given, genes of another build are refused.
        chrom: The one chromosome to read, which is faster.

    Returns:
        A row for each gene: chrom, start, end, strand, tss, symbol, gene_id and coding, and
        housekeeping if the table has it.
    """
    label, chunks = label_of(source), read_chunks(source, known=(*_START_NAMES, *_END_NAMES))
    rows = pd.concat([_gene_rows(table, chrom) for table in chunks])
    rows = _genes_of_gtf(rows) if "owner" in rows else rows
    rows = rows[_is_on(rows.chrom, chrom)]
    rows = rows.assign(strand=rows.strand.map(_STRANDS))
    rows = drop_rows(rows, rows.strand.isna(), label, "have no strand")
    rows = rows if genome is None else place(rows, genome, label, mapped=True)
    rows = rows.assign(symbol=rows.symbol.mask(rows.symbol.isin(["", "NA", "."]), rows.gene_id))
    # Transcripts of one name that overlap are one gene; copies elsewhere are others.
    rows["key"] = rows.chrom + rows.strand + rows.symbol + " " + rows.gene_id
    rows = rows.sort_values(["key", "start"])
    combine = dict.fromkeys(["chrom", "strand", "symbol", "gene_id"], "first")
    combine |= {"start": "min", "end": "max", "coding": "max"}
    combine |= {"housekeeping": "max"} if "housekeeping" in rows else {}
    genes = rows.groupby(overlap_groups(rows.assign(chrom=rows.key))).agg(combine)
    genes["tss"] = np.where(genes.strand == "+", genes.start, genes.end - 1)
    return genes.sort_values(["chrom", "start", "symbol"], ignore_index=True)


def as_genes(source: Source, genome: Assembly | None = None) -> pd.DataFrame:
    """`read_genes`, unless that has been done. Columns that were added since then stay."""
    if isinstance(source, pd.DataFrame) and {"tss", "symbol", "gene_id", "coding"} <= set(source):
        return source if genome is None else place(source, genome, "the genes")
    return read_genes(source, genome)


def _is_on(chroms: pd.Series, chrom: str | None) -> pd.Series:
    names = chroms.unique()
    return chroms.isin([n for n in names if not chrom or plain_name(n) == plain_name(chrom)])


def _gene_rows(table: Table, chrom: str | None) -> pd.DataFrame:
    if table.find(*_START_NAMES):
        return _named_rows(table)
    order = table.positions
    numeric = [table.is_numeric(column) for column in order[:6]]
    if len(order) == 9 and numeric[2:5] == [False, True, True]:
        return _gtf_rows(table, order, chrom)
    if len(order) >= 6 and numeric[1:3] == [True, True]:
        parts = dict(zip(("chrom", "start", "end", "symbol"), order, strict=False))
        rows = intervals_of(table, parts | {"strand": order[5]})
        coding = _has_coding_part(table, *order[6:8]) if len(order) == 12 else True
        return rows.assign(gene_id="", coding=coding)
    symbol, at = _GENE_PREDS.get(len(order), (0, 0))
    if at and numeric[at + 1 : at + 4] == [False, True, True]:
        parts = dict(zip(("chrom", "strand", "start", "end"), order[at:], strict=False))
        rows = intervals_of(table, parts | {"symbol": order[symbol]})
        return rows.assign(gene_id="", coding=_has_coding_part(table, *order[at + 4 : at + 6]))
    raise InputError(
        f"{table.source} is not a GTF, a refFlat or a six-column BED of genes. "
        "A table needs a header with chrom, start, end, strand and symbol."
    )


def _named_rows(table: Table) -> pd.DataFrame:
    parts = {
        "chrom": table.require(*_CHROM_NAMES),
        "start": table.require(*_START_NAMES),
        "end": table.require(*_END_NAMES),
        "strand": table.require("strand"),
        "symbol": table.require(*_SYMBOL_NAMES, "gene", "name", *_ID_NAMES),
    }
    rows = intervals_of(table, parts)
    gene_id, biotype = table.find(*_ID_NAMES), table.find(*_BIOTYPE_NAMES)
    rows["gene_id"] = table.text(gene_id).astype(str) if gene_id else ""
    rows["coding"] = True
    if coding := table.find("coding"):
        rows["coding"] = _is_marked(table, coding)
    elif biotype:
        rows["coding"] = table.text(biotype).str.contains("(?i)^protein.coding").astype(bool)
    elif (first := table.find("cdsStart")) and (last := table.find("cdsEnd")):
        rows["coding"] = _has_coding_part(table, first, last)
    if housekeeping := table.find("housekeeping"):
        rows["housekeeping"] = _is_marked(table, housekeeping)
    return rows


def _has_coding_part(table: Table, start: str, end: str) -> pd.Series:
    return table.numbers(start, whole=True) < table.numbers(end, whole=True)


def _is_marked(table: Table, column: str) -> pd.Series:
    return table.text(column).str.lower().isin(["1", "1.0", "true", "yes"]).astype(bool)


def _gtf_rows(table: Table, order: list[str], chrom: str | None) -> pd.DataFrame:
    """The lines that tell of genes, each with its `owner`: the gene that it is or belongs to."""
    cells = table.cells[_is_on(table.cells[order[0]], chrom)]
    feature, text = cells[order[2]].str.strip().astype(str), cells[order[8]]
    is_gene = feature.str.endswith("gene")
    owner = _attribute(text, "gene_id")
    if table.cells[order[8]].head(1000).str.contains(r"(?:^|;)(?:ID|Parent)=").any():  # GFF3
        owner = _attribute(text[is_gene], "ID").reindex(text.index)
        transcripts = text[feature.isin(["mRNA", "transcript"])]
        owner = owner.fillna(_attribute(transcripts, "Parent", "ID")).fillna("")
    elif (bad := (owner == "") & (is_gene | (feature == "exon"))).any():
        table.refuse(bad, order[8], "has no gene_id")
    has_cds = owner.isin(owner[feature.isin(["CDS", "mRNA"])])
    # Where a gene has a line of its own, its many others are not needed.
    needed = (owner != "") & (is_gene | ~owner.isin(owner[is_gene]))
    parts = {"chrom": order[0], "start": order[3], "end": order[4], "strand": order[6]}
    rows, text = intervals_of(dataclasses.replace(table, cells=cells[needed]), parts), text[needed]
    gene_id = _attribute(text, "gene_id")
    return rows.assign(
        start=rows.start - 1,
        symbol=_attribute(text, "gene_name", "gene", "Name"),
        gene_id=gene_id.mask(gene_id == "", owner[needed]),
        biotype=_attribute(text, *_BIOTYPE_NAMES),
        transcript=_attribute(text, "transcript_id"),
        **{"owner": owner[needed], "is_gene": is_gene[needed], "has_cds": has_cds[needed]},
    )


def _attribute(text: pd.Series, *keys: str) -> pd.Series:
    """The value of the first of `keys` that a line has. A key starts a field, outside quotes."""
    values = pd.Series("", text.index, dtype=str)
    for key in keys:
        lacking = text[(values == "") & text.str.contains(key, regex=False)]
        pattern = rf'^(?:(?:[^"]|"[^"]*")*?;)??\s*{key}[ =]+"?(?P<value>[^";]*)'
        found = pyarrow.compute.extract_regex(pa.array(lacking, pa.large_string()), pattern)
        values[lacking.index] = pyarrow.compute.struct_field(found, 0).fill_null("").to_pylist()
    return values.str.strip()


def _genes_of_gtf(rows: pd.DataFrame) -> pd.DataFrame:
    """Genes' own lines, and the transcripts of those that have none."""
    gene = rows.groupby(["chrom", "owner"])
    coding = gene.has_cds.transform("any") | (not rows.has_cds.any())
    rows = rows.assign(coding=coding.mask(rows.biotype != "", rows.biotype == "protein_coding"))
    parts = rows[~gene.is_gene.transform("any")]
    combine = {"start": "min", "end": "max", "symbol": "max", "coding": "max"}
    spans = parts.groupby(["chrom", "strand", "gene_id", "transcript"], as_index=False).agg(combine)
    return pd.concat([rows[rows.is_gene], spans], ignore_index=True)
