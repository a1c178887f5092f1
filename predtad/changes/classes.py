"""Sorts boundaries into lost, gained and conserved. The first sample is the normal one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.ranges import nearest
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.genome import Genome
from predtad.inputs.labels import HALF_WIDTH, near_boundaries
from predtad.inputs.tracks import Sample

LOST, GAINED, CONSERVED = "lost", "gained", "conserved"
MIXED = "mixed"  # The other samples disagree.
UNCERTAIN = "uncertain"  # A predicted difference that is likelier to be none.
NOT_ASSESSABLE = "not assessable"
CLASSES = (LOST, GAINED, CONSERVED)
ALL_CLASSES = (*CLASSES, UNCERTAIN, MIXED, NOT_ASSESSABLE)


def touching(frame: pd.DataFrame, boundaries: pd.DataFrame) -> np.ndarray:
    """For each row, the nearest of `boundaries` if it overlaps or touches, and else -1."""
    which, distance = nearest(frame, boundaries)
    return np.where(distance <= 2 * HALF_WIDTH, which, -1)


def all_boundaries(boundaries: list[pd.DataFrame]) -> pd.DataFrame:
    """The first sample's, then those of each other one that are new; `owner` is its number."""
    found = boundaries[0].assign(owner=0)
    for number, frame in enumerate(boundaries[1:], 1):
        fresh = frame[touching(frame, found) < 0].assign(owner=number)
        found = pd.concat([found, fresh], ignore_index=True)
    return found


def classify(has: np.ndarray) -> np.ndarray:
    """From a matrix that says, for each boundary and sample, whether the sample has it."""
    normal, others = has[:, 0], has[:, 1:]
    cases = [has.all(axis=1), normal & ~others.any(axis=1), ~normal & others.all(axis=1)]
    return np.select(cases, [CONSERVED, LOST, GAINED], MIXED)


def blind_spots(
    frame: pd.DataFrame,
    genome: Genome,
    samples: Sequence[Sample],
    called: Mapping[str, pd.DataFrame],
    blacklist: Source | None,
) -> pd.Series:
    """Why nothing can be said of each boundary; empty where something can."""
    reasons = pd.Series("", index=frame.index)
    for name, own in called.items():
        unmapped = ~near_boundaries(own, genome)[genome.bin_of(frame)]
        reasons[unmapped] = f"no boundary within 5 Mb in {name}"
    for sample in samples:
        # Mostly inside: many a true boundary stands at the edge of a stretch without peaks.
        deserted = genome.windows(sample.deserts, frame, HALF_WIDTH).mean(axis=1) > 0.75
        reasons[deserted] = f"no peaks for 1 Mb in {sample.name}"
        reasons[~frame.chrom.isin(sample.chroms)] = f"no peaks on this chromosome in {sample.name}"
    if blacklist is not None and len(regions := read_intervals(blacklist, allow_empty=True)):
        listed = genome.touching(place(regions, genome, label_of(blacklist))) > 0
        reasons[genome.windows(listed, frame, HALF_WIDTH).max(axis=1) > 0] = "blacklist"
    reasons[frame.chrom.map(plain_name) == "Y"] = "chrY"
    return reasons
