"""`predtad genes`: from a comparison to ranked genes, pathways, survival and one report."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.gene_tables import read_genes
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.common.spreadsheet import write_tsv
from predtad.genes.enrichment import PERMUTATIONS, enrich
from predtad.genes.expression import Cutoffs, contrast_sign, join_expression
from predtad.genes.findings import Findings
from predtad.genes.nearby import WINDOW, genes_near_changes
from predtad.genes.survival import Survival, analyse_survival
from predtad.inputs.gene_lists import listed_genes, read_gene_sets
from predtad.inputs.genome import Genome
from predtad.report.genes import genes_report
from predtad.report.locus import first_loci, named_loci
from predtad.workflows.changes_folder import read_comparison

_LOG = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class GeneInputs:
    genes: PathLike
    expression: PathLike = ""
    contrast: str = ""  # Such as "tumour_vs_normal"; needed with `expression`.
    gene_list: PathLike = ""
    gene_sets: PathLike = ""
    patients: PathLike = ""
    survival_column: str = ""
    time_column: str = ""
    event_column: str = ""

    def __post_init__(self) -> None:
        if bool(self.patients) != bool(self.survival_column):
            raise InputError("survival needs both --patients and --survival_column.")

    @property
    def files(self) -> list[PathLike]:
        given = (self.genes, self.expression, self.gene_list, self.gene_sets, self.patients)
        return [path for path in given if path]

    def load(
        self, genome: Genome, samples: list[str], cutoffs: Cutoffs
    ) -> tuple[pd.DataFrame, dict[str, list[str]], Survival | None]:
        """All that needs no comparison: genes with their expression, gene sets, and survival."""
        sign = contrast_sign(self.contrast, samples) if self.expression else 1
        genes, survival = read_genes(self.genes, genome), None
        if self.expression:
            genes = join_expression(genes, self.expression, sign, cutoffs)
        if self.gene_list:
            genes["listed"] = listed_genes(genes, self.gene_list)
        if self.patients:
            survival = analyse_survival(
                self.patients, self.survival_column, time=self.time_column, event=self.event_column
            )
        return genes, read_gene_sets(self.gene_sets) if self.gene_sets else {}, survival


def report_genes(
    comparison_dir: PathLike,
    out_dir: PathLike,
    inputs: GeneInputs,
    *,
    cutoffs: Cutoffs | None = None,
    window: Length = WINDOW,
    uncertain: bool = False,
    loci: Sequence[str] = (),
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Findings:
    """`loci` are genes or regions to draw; by default, the first genes of the ranking."""
    window = to_bp(window, "window")
    if permutations < 1:
        raise InputError("--permutations must be at least 1.")
    comparison, cutoffs = read_comparison(comparison_dir), cutoffs or Cutoffs()
    protected = [*inputs.files, Path(comparison_dir) / "report.html"]
    with atomic_folder(out_dir, inputs=protected) as scratch:
        genes, sets, survival = inputs.load(comparison.genome, comparison.samples, cutoffs)
        near = genes_near_changes(comparison, genes, window, uncertain=uncertain)
        findings = Findings(comparison, genes, near, window, cutoffs, survival=survival)
        regions = named_loci(loci, genes, comparison.genome) or first_loci(findings)
        if sets:
            findings.pathways = enrich(
                comparison,
                genes,
                sets,
                window=window,
                uncertain=uncertain,
                permutations=permutations,
                seed=seed,
            )
        _write_tables(findings, scratch)
        genes_report(findings, regions).write(scratch / "report.html")
    _LOG.info("%s\nWrote %s", findings.counts.to_string(index=False), Path(out_dir) / "report.html")
    if comparison.predicted:
        _LOG.warning(comparison.trust)
    if left_out := findings.left_out:
        _LOG.info(left_out)
    return findings


def _write_tables(findings: Findings, folder: Path) -> None:
    write_tsv(findings.near, folder / "genes.tsv")
    write_tsv(findings.counts, folder / "gene_counts.tsv")
    # Written even when empty, so that no table of an earlier run is left to mislead.
    pathways, survival = findings.pathways, findings.survival
    write_tsv(
        pd.DataFrame(columns=["gene_set"]) if pathways is None else pathways,
        folder / "pathways.tsv",
    )
    write_tsv(
        survival.tests if survival else pd.DataFrame(columns=["comparison"]),
        folder / "survival.tsv",
    )
