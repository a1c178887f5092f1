"""Genes from a GTF, a refFlat or a table."""

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import CHROM_NAMES, END_NAMES, START_NAMES, intervals_of
from hicarn_jax.common.ranges import overlap_groups
from hicarn_jax.common.tables import Source, Table, drop_rows, label_of, read_chunks
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.genome import Genome

_SYMBOL_NAMES = ("symbol", "gene_name", "gene_symbol", "hgnc_symbol", "external_gene_name", "name2")
_ID_NAMES = ("ensembl", "gene_id", "ensembl_gene_id", "Gene stable ID", "ensgene")
_BIOTYPE_NAMES = ("biotype", "gene_biotype", "gene_type")
_START_NAMES = (*START_NAMES, "txStart", "start_position", "Gene start (bp)")
_END_NAMES = (*END_NAMES, "txEnd", "end_position", "Gene end (bp)")
_CHROM_NAMES = (*CHROM_NAMES, "chromosome_name", "Chromosome/scaffold name")
_STRANDS = {"+": "+", "-": "-", "1": "+", "+1": "+", "-1": "-"}


def read_genes(source: Source, genome: Genome) -> pd.DataFrame:
    """One row for each gene: chrom, start, end, strand, tss, symbol, gene_id and coding.

    A table's `housekeeping` column is kept.
    """
    label = label_of(source)
    rows = pd.concat(
        [_gene_rows(t) for t in read_chunks(source, known=(*_START_NAMES, *_END_NAMES))]
    )
    if "is_gene" in rows:
        rows = _genes_of_gtf(rows)
    rows = rows.assign(strand=rows.strand.map(_STRANDS))
    rows = drop_rows(rows, rows.strand.isna(), label, "have no strand")
    rows = place(rows, genome, label, mapped=True)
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


def _gene_rows(table: Table) -> pd.DataFrame:
    if table.find(*_START_NAMES):
        return _named_rows(table)
    order = table.positions
    numeric = [table.is_numeric(column) for column in order[:6]]
    if len(order) == 9 and numeric[2:5] == [False, True, True]:
        return _gtf_rows(table, order)
    if len(order) == 11 and numeric[3:6] == [False, True, True]:
        parts = dict(zip(("symbol", "", "chrom", "strand", "start", "end"), order, strict=False))
        del parts[""]
        coding = table.numbers(order[6], whole=True) < table.numbers(order[7], whole=True)
        return intervals_of(table, parts).assign(gene_id="", coding=coding)
    if len(order) >= 6 and numeric[1:3] == [True, True]:
        parts = dict(zip(("chrom", "start", "end", "symbol"), order, strict=False))
        parts["strand"] = order[5]
        return intervals_of(table, parts).assign(gene_id="", coding=True)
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
    if biotype:
        rows["coding"] = table.text(biotype).str.contains("(?i)^protein.coding").astype(bool)
    elif (first := table.find("cdsStart")) and (last := table.find("cdsEnd")):
        rows["coding"] = table.numbers(first, whole=True) < table.numbers(last, whole=True)
    if housekeeping := table.find("housekeeping"):
        marks = table.text(housekeeping).str.lower()
        rows["housekeeping"] = marks.isin(["1", "1.0", "true", "yes"]).astype(bool)
    return rows


def _gtf_rows(table: Table, order: list[str]) -> pd.DataFrame:
    feature = table.text(order[2]).astype(str)
    is_gene = feature.str.endswith("gene")
    # Where genes have lines of their own, the millions of others are not needed.
    requested = is_gene if is_gene.any() else feature.notna()
    table = Table(table.source, table.cells[requested], table.has_header, table.delimiter)
    parts = {"chrom": order[0], "start": order[3], "end": order[4], "strand": order[6]}
    rows, attributes = intervals_of(table, parts), table.text(order[8]).astype(str)

    def attribute(*keys: str) -> pd.Series:
        return attributes.str.extract(rf'\b(?:{"|".join(keys)})[ =]"?([^";]+)')[0].fillna("")

    biotype = attribute(*_BIOTYPE_NAMES)
    return rows.assign(
        start=rows.start - 1,
        symbol=attribute("gene_name", "Name", "gene"),
        gene_id=attribute("gene_id"),
        coding=(biotype == "protein_coding") | ((biotype == "") & (feature[requested] == "CDS")),
        is_gene=is_gene,
    )


def _genes_of_gtf(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.is_gene.any():
        return rows[rows.is_gene]
    parts = rows.groupby(["chrom", "strand", "gene_id"], as_index=False)
    return parts.agg({"start": "min", "end": "max", "symbol": "max", "coding": "max"})
