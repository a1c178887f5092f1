"""How the boundaries of a normal sample differ from those of others."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from predtad.changes import classes
from predtad.changes.chances import LIKELY, trust_statement
from predtad.inputs.genome import Genome

PROBABILITY = "boundary probability"
_UNSUPPORTED = "the tracks hardly differ"
_COLUMNS = [
    *("chrom", "start", "end", "name", "change", "strength", "marginal", "found_in", "note"),
    *("direction", "probability"),
]


@dataclasses.dataclass(frozen=True, eq=False)
class Comparison:
    """How the boundaries of a normal sample differ from those of others.

    `changes` has chrom, start, end, name, change, strength, marginal, found_in and note. Lost,
    gained and uncertain rows also have a direction and, if predicted, a probability.
    """

    genome: Genome
    predicted: bool  # Whether any sample's boundaries are.
    changes: pd.DataFrame
    boundaries: dict[str, pd.DataFrame]  # Each sample's own, the normal one first.
    margins: dict[str, float]
    peak_counts: pd.DataFrame
    profiles: dict[tuple[str, str], np.ndarray]  # For each (sample, track), a value for each bin.
    track_notes: dict[tuple[str, str], str] = dataclasses.field(default_factory=dict)

    @property
    def samples(self) -> list[str]:
        return list(self.boundaries)

    @functools.cached_property
    def counts(self) -> pd.DataFrame:
        """change, boundaries and marginal."""
        groups = self.changes.groupby("change").marginal
        counts = pd.DataFrame({"boundaries": groups.size(), "marginal": groups.sum()})
        unused = {classes.MIXED: len(self.samples) < 3, classes.UNCERTAIN: not self.predicted}
        shown = [change for change in classes.ALL_CLASSES if not unused.get(change)]
        return counts.reindex(shown, fill_value=0).astype(int).reset_index(names="change")

    @property
    def trust(self) -> str | None:
        """How far predicted changes have held."""
        if not self.predicted:
            return None
        if self.margins.get("change") != LIKELY:
            return (
                "An earlier release predicted these changes, most of them wrongly. Compare again."
            )
        with_hic = any((name, PROBABILITY) not in self.profiles for name in self.samples)
        with_ctcf = all((name, "CTCF") in self.profiles for name in self.samples)
        none = not self.changes.change.isin([classes.LOST, classes.GAINED]).any()
        verdict = "No change is more likely than not, so none is lost or gained. " * none
        return verdict + trust_statement(with_hic=with_hic, with_ctcf=with_ctcf)

    def directed(self, *, uncertain: bool = False) -> pd.DataFrame:
        """`changes`, in which the uncertain ones count as lost or gained if asked."""
        rows = self.changes
        taken = (rows.change == classes.UNCERTAIN) & uncertain
        return rows.assign(change=rows.change.mask(taken, rows.direction), uncertain=taken)


def check_sample_names(names: list[str]) -> None:
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError("a comparison needs a normal sample and others, each with its own name.")


def change_table(
    genome: Genome,
    found: pd.DataFrame,
    has: np.ndarray,
    names: list[str],
    notes: pd.Series,
    likely: pd.Series | bool = True,
) -> pd.DataFrame:
    """`has` says which samples have each boundary, and `notes` why one is not assessable."""
    change = pd.Series(classes.classify(has), dtype=str).mask(notes != "", classes.NOT_ASSESSABLE)
    differs = change.isin([classes.LOST, classes.GAINED])
    frame = found.assign(
        change=change.mask(differs & ~(differs & likely), classes.UNCERTAIN),
        marginal=found.marginal.where(differs & likely, False),
        found_in=[", ".join(np.array(names)[row]) for row in has],
        note=notes.mask(differs & ~(differs & likely) & (found.probability > LIKELY), _UNSUPPORTED),
        direction=change.where(differs, ""),
        probability=found.probability.where(differs),
    )
    frame = frame.iloc[np.lexsort([frame.start, genome.chrom_numbers(frame.chrom)])]
    # Predicted changes are numbered from the likeliest, and the others along the genome.
    number = frame.probability.fillna(0).groupby(frame.change).rank("first", ascending=False)
    flag = np.where(frame.marginal.fillna(False), "_marginal", "")
    frame["name"] = frame.change.str.replace(" ", "_") + "_" + number.astype(int).astype(str) + flag
    return frame[_COLUMNS].reset_index(drop=True)
