"""Methylation at single sites, from arrays, bisulphite sequencing or long reads."""

import dataclasses

import numpy as np
import pandas as pd

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import CHROM_NAMES, START_NAMES, intervals_of
from hicarn_jax.common.tables import Source, drop_rows, label_of, read_chunks

_POSITION_NAMES = ("pos", "position", "MAPINFO", "base", *START_NAMES)
_PERCENT_NAMES = ("percent_modified", "percentMeth", "freqC", "percent")
_BETA_NAMES = ("beta", "beta_value", "methylation", "fraction_modified", "value")
_COVERAGE_NAMES = ("valid_coverage", "Nvalid_cov", "coverage", "readCount")


def read_methylation(source: Source) -> pd.DataFrame:
    """chrom, start, end, and as the score the methylated share, from 0 to 1."""
    label = label_of(source)
    chunks = read_chunks(source, known=(*_POSITION_NAMES, *_BETA_NAMES))
    sites = pd.concat([_sites(table) for table in chunks])
    sites = drop_rows(sites, sites.pop("other"), label, "are of modifications other than 5mC")
    sites = drop_rows(sites, sites.score.isna(), label, "have no beta or no reads")
    # Only a bedGraph or a bare column leaves it open whether these are percentages.
    beta = sites.score / (100 if sites.score[sites.score > 0].median() > 1 else 1)
    if (bad := ~beta.between(0, 1)).any():
        raise InputError(
            f"{label}, line {bad.idxmax()}: the value lies outside the others' 0 to 1 (or 100%). "
            "Give beta, not M-values."
        )
    return sites.assign(score=beta)


def _sites(table: Table) -> pd.DataFrame:
    order = table.positions
    if len(order) == 10 and " " in table.text(order[9]).iloc[0]:
        # Older modkit parts its last nine columns by spaces.
        rest = table.text(order[9]).str.split(expand=True).add_prefix("10.")
        table = dataclasses.replace(table, cells=table.cells[order[:9]].join(rest))
        order = table.positions
    if table.find(*_POSITION_NAMES):
        chrom, position = table.require(*CHROM_NAMES), table.require(*_POSITION_NAMES)
        beta, code = _named_beta(table), table.find("name", "mod_code")
    else:
        beta, code = _beta_by_format(table, order), order[3] if len(order) > 11 else None
        chrom, position = order[:2]
    other = table.text(code).str.fullmatch(r"([a-ln-z]|\d{5})(,.*)?") if code else False
    sites = intervals_of(table, {"chrom": chrom, "start": position, "end": position})
    return sites.assign(score=beta, other=other)


def _named_beta(table: Table) -> pd.Series:
    percent, reads = table.find(*_PERCENT_NAMES), table.find(*_COVERAGE_NAMES)
    # In a bedMethyl, the score is the number of reads.
    bare = ("score",) if len(table.positions) <= 6 else ()
    beta = table.numbers(percent or table.require(*_BETA_NAMES, *bare)) / (100 if percent else 1)
    return beta.where(table.numbers(reads, whole=True) != 0) if reads else beta


def _beta_by_format(table: Table, order: list[str]) -> pd.Series:
    numeric = [table.is_numeric(column) for column in order]
    if len(order) in (3, 4):  # A position and its beta, or a bedGraph.
        return table.numbers(order[-1])
    if len(order) >= 11 and not numeric[5] and numeric[9]:  # bedMethyl: reads, then percentage.
        return table.numbers(order[10]).where(table.numbers(order[9], whole=True) > 0) / 100
    if numeric[1:] == [True] * 5:  # Bismark's coverage, or MethylDackel's bedGraph.
        counts = order[4:6]
    elif numeric[1:] == [True, False, True, True, False, False]:  # Bismark's cytosine report.
        counts = order[3:5]
    else:
        raise InputError(f"{table.source} needs a header with chrom, pos and beta.")
    methylated, unmethylated = (table.numbers(column, whole=True) for column in counts)
    return methylated / (methylated + unmethylated).replace(0, np.nan)
