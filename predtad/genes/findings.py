"""Everything that `predtad genes` finds."""

import dataclasses

import pandas as pd

from predtad.changes.classes import GAINED, LOST, UNCERTAIN
from predtad.changes.comparison import Comparison
from predtad.genes.expression import DOWN, UP, Cutoffs
from predtad.genes.survival import Survival

GENE_KEY = ["chrom", "start", "symbol", "gene_id"]


@dataclasses.dataclass(eq=False)
class Findings:
    comparison: Comparison
    genes: pd.DataFrame  # All of them, with their expression.
    near: pd.DataFrame  # From `genes_near_changes`.
    window: int
    cutoffs: Cutoffs
    pathways: pd.DataFrame | None = None
    survival: Survival | None = None

    @property
    def counts(self) -> pd.DataFrame:
        """Distinct genes near lost boundaries, near gained ones, and near either."""
        rows = []
        for name, changes in ((LOST, [LOST]), (GAINED, [GAINED]), ("either", [LOST, GAINED])):
            genes = self.near[self.near.change.isin(changes)].drop_duplicates(GENE_KEY)
            row = {"near": name, "genes": len(genes), "coding": int(genes.coding.sum())}
            row["adjacent"] = int(genes.adjacent.sum())
            if "expression" in genes:
                row |= {state: int((genes.expression == state).sum()) for state in (UP, DOWN)}
            if "listed" in genes:
                row["listed"] = int(genes.listed.sum())
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def left_out(self) -> str:
        """What became of the uncertain changes, if there are any."""
        count = (self.comparison.changes.change == UNCERTAIN).sum()
        if "uncertain" in self.near:
            return f"The {count:,} uncertain changes are included, though most of them are none."
        return f"{count:,} uncertain changes are left out; --uncertain takes them." if count else ""

    @property
    def candidates(self) -> pd.DataFrame:
        """The ranked genes that are up or down and listed, as far as either is known."""
        near = self.near
        near = near[near.expression.isin([UP, DOWN])] if "expression" in near else near[near.coding]
        return (near[near.listed] if "listed" in near else near).drop_duplicates(GENE_KEY)
