"""Compares boundaries that were called from Hi-C."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hicarn_jax.common.tables import Source
from predtad.changes import classes
from predtad.changes.comparison import Comparison, change_table, check_sample_names
from predtad.changes.matching import matched_tracks
from predtad.inputs.genome import Genome
from predtad.inputs.labels import as_boundaries
from predtad.inputs.tracks import Sample


def compare_called(
    genome: Genome,
    boundaries: Mapping[str, Source],
    samples: Sequence[Sample] = (),
    *,
    blacklist: Source | None = None,
    seed: int = 0,
) -> Comparison:
    """Compares boundaries that were called from Hi-C. Those that overlap or touch are conserved.

    A change's strength is the boundary's own. It is marginal if the usual difference between
    the samples at a conserved boundary would take it below the weakest that was called.

    Args:
        genome: From `load_genome`.
        boundaries: By name, each sample's boundaries or domains, the normal one's first.
        samples: From `load_sample`; they add their tracks.
        blacklist: Regions that are not assessable.
        seed: Settles ties where tracks are cut to equal numbers of peaks.

    Returns:
        The comparison, whose `changes` has a row for each boundary.
    """
    check_sample_names(list(boundaries))
    lists = {name: as_boundaries(source, genome) for name, source in boundaries.items()}
    frames = list(lists.values())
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
    found = found.assign(strength=levels.min(axis=1), marginal=marginal, probability=np.nan)
    notes = classes.blind_spots(found, genome, samples, lists, blacklist)
    changes, tracks = (
        change_table(genome, found, has, list(lists), notes),
        matched_tracks(list(samples), seed),
    )
    return Comparison(genome, False, changes, lists, {"marginal": margin}, *tracks)
