"""How the boundaries of a normal sample differ from those of others."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from predtad.changes import classes
from predtad.features.density import track_density
from predtad.inputs.genome import Genome
from predtad.inputs.tracks import Sample

PROBABILITY = "boundary probability"
_COLUMNS = ["chrom", "start", "end", "name", "change", "strength", "marginal", "found_in", "note"]


@dataclasses.dataclass(frozen=True, eq=False)
class Comparison:
    """`changes` has chrom, start, end, name, change, strength, marginal, found_in and note."""

    genome: Genome
    predicted: bool
    changes: pd.DataFrame
    boundaries: dict[str, pd.DataFrame]  # Each sample's own, the normal one first.
    margins: dict[str, float]
    peak_counts: pd.DataFrame
    profiles: dict[tuple[str, str], np.ndarray]  # For each (sample, track), a value for each bin.

    @property
    def samples(self) -> list[str]:
        return list(self.boundaries)

    @functools.cached_property
    def counts(self) -> pd.DataFrame:
        """change, boundaries and marginal."""
        groups = self.changes.groupby("change").marginal
        counts = pd.DataFrame({"boundaries": groups.size(), "marginal": groups.sum()})
        shown = [c for c in classes.ALL_CLASSES if c != classes.MIXED or len(self.samples) > 2]
        return counts.reindex(shown, fill_value=0).astype(int).reset_index(names="change")


def check_sample_names(names: list[str]) -> None:
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError("a comparison needs a normal sample and others, each with its own name.")


def change_table(
    genome: Genome, found: pd.DataFrame, has: np.ndarray, names: list[str], notes: pd.Series
) -> pd.DataFrame:
    """`has` says which samples have each boundary, and `notes` why one is not assessable."""
    change = pd.Series(classes.classify(has), dtype=str).mask(notes != "", classes.NOT_ASSESSABLE)
    frame = found.assign(
        change=change,
        marginal=found.marginal.where(change.isin([classes.LOST, classes.GAINED]), False),
        found_in=[", ".join(np.array(names)[row]) for row in has],
        note=notes,
    )
    frame = frame.iloc[np.lexsort([frame.start, genome.chrom_numbers(frame.chrom)])]
    number = (frame.groupby("change").cumcount() + 1).astype(str)
    flag = np.where(frame.marginal.fillna(False), "_marginal", "")
    frame["name"] = frame.change.str.replace(" ", "_") + "_" + number + flag
    return frame[_COLUMNS].reset_index(drop=True)


def track_profiles(samples: list[Sample]) -> dict[tuple[str, str], np.ndarray]:
    return {
        (sample.name, name): track_density(track, sample.genome).astype(np.float32)
        for sample in samples
        for name, track in sample.tracks.items()
    }
