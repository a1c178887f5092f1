"""What belongs to the genome and not to a sample: genes, binding sites and CTCF motifs."""

import dataclasses
from collections.abc import Iterable

import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.gene_tables import read_genes
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.common.tracks.files import track_name
from hicarn_jax.common.tracks.motifs import read_motifs
from hicarn_jax.common.tracks.peaks import Peaks
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.gene_lists import listed_genes
from predtad.inputs.genome import Genome

_MOST_FACTORS = 2000


@dataclasses.dataclass(frozen=True, eq=False)
class Annotation:
    """Genes, binding sites by factor, and CTCF motifs, as far as they were given."""

    genes: pd.DataFrame | None = None
    sites: dict[str, Peaks] = dataclasses.field(default_factory=dict)
    motifs: pd.DataFrame | None = None

    @property
    def sources(self) -> set[str]:
        """The names by which features refer to what is here."""
        present = {
            "genes": self.genes is not None,
            "housekeeping": self.genes is not None and "housekeeping" in self.genes,
            "motifs": self.motifs is not None,
        }
        return {name for name in present if present[name]} | {f"{f} sites" for f in self.sites}


def load_annotation(
    genome: Genome,
    *,
    genes: Source | None = None,
    housekeeping: PathLike | Iterable[str] | None = None,
    binding_sites: Source | None = None,
    motifs: Source | None = None,
) -> Annotation:
    """Reads what belongs to the genome and not to a sample. Each is a file or a data frame.

    Args:
        genome: From `load_genome`.
        genes: As for `read_genes`.
        housekeeping: Symbols or gene ids, as a file or a list.
        binding_sites: A BED whose names are factors.
        motifs: A BED of CTCF motifs with their strands.

    Returns:
        The annotation that `train` and `predict` take.
    """
    gene_table = None if genes is None else read_genes(genes, genome)
    if housekeeping is not None:
        if gene_table is None:
            raise InputError("a housekeeping list needs the genes too.")
        gene_table["housekeeping"] = listed_genes(gene_table, housekeeping)
    return Annotation(
        gene_table,
        {} if binding_sites is None else _read_sites(binding_sites, genome),
        None if motifs is None else read_motifs(motifs, genome),
    )


def _read_sites(source: Source, genome: Genome) -> dict[str, Peaks]:
    label, frame = label_of(source), read_intervals(source)
    if "name" not in frame or frame["name"].nunique() > _MOST_FACTORS:
        raise InputError(f"{label} needs each site's factor in its fourth column, or in 'name'.")
    frame = place(frame, genome, label, mapped=True)
    factor = frame["name"].map({name: track_name(name) for name in frame["name"].unique()})
    return {str(name): Peaks.pool([rows]) for name, rows in frame.groupby(factor)}
