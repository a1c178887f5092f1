"""Compares boundaries that were called from Hi-C."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from predtad.changes import classes
from predtad.changes.comparison import Comparison, change_table, check_sample_names, track_profiles
from predtad.changes.matching import match_peak_numbers, peak_counts
from predtad.inputs.genome import Genome
from predtad.inputs.labels import near_boundaries
from predtad.inputs.tracks import Sample


def compare_called(
    genome: Genome,
    boundaries: Mapping[str, pd.DataFrame],
    samples: Sequence[Sample] = (),
    *,
    blacklist: pd.DataFrame | None = None,
    seed: int = 0,
) -> Comparison:
    """`boundaries` come from Hi-C, the normal sample's first. `samples` add their tracks.

    A change's strength is the boundary's own. It is marginal if the usual difference between
    the samples at a conserved boundary would take it below the weakest that was called.
    """
    check_sample_names(list(boundaries))
    frames = list(boundaries.values())
    found = classes.all_boundaries(frames)
    partners = np.column_stack([classes.touching(found, frame) for frame in frames])
    levels = pd.DataFrame(
        {n: np.r_[frame.strength, np.nan][partners[:, n]] for n, frame in enumerate(frames)}
    )
    has = partners >= 0
    conserved = levels[has.all(axis=1)]
    margin = conserved.iloc[:, 1:].sub(conserved[0], axis=0).abs().stack().median()
    margin = 0.0 if np.isnan(margin) else float(margin)
    above_weakest = (levels - [frame.strength.min() for frame in frames]).min(axis=1)
    marginal = (above_weakest <= margin).astype("boolean").mask(above_weakest.isna())
    found = found.assign(strength=levels.min(axis=1), marginal=marginal)
    notes = classes.blind_spots(found, genome, list(samples), blacklist)
    for name, frame in boundaries.items():
        unmapped = ~near_boundaries(frame, genome)[genome.bin_of(found)]
        notes[unmapped & (notes == "")] = f"no boundary within 5 Mb in {name}"
    matched = match_peak_numbers(list(samples), seed) if samples else []
    return Comparison(
        genome,
        False,
        change_table(genome, found, has, list(boundaries), notes),
        dict(boundaries),
        {"marginal": margin},
        peak_counts(list(samples), matched),
        track_profiles(matched),
    )
