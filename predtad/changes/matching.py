"""Makes tracks comparable, so that a poorer experiment does not pass for a change."""

import numpy as np
import pandas as pd

from hicarn_jax.common.tracks.peaks import Peaks
from predtad.features.density import track_density
from predtad.inputs.tracks import Sample

Key = tuple[str, str]  # A sample and a track.


def matched_tracks(
    samples: list[Sample], seed: int
) -> tuple[pd.DataFrame, dict[Key, np.ndarray], dict[Key, str]]:
    """The numbers of peaks, each track's profile, and a note on each track that was cut.

    A peak track that every sample has is cut to its strongest peaks, as many as the poorest
    sample has, on the chromosomes where all have some.
    """
    counts, profiles, notes = [], {}, {}
    for sample in samples:
        for name, track in sample.tracks.items():
            if isinstance(track, Peaks):
                whole, (track, poorest) = len(track), _cut(track, name, samples, seed)
                counts.append((name, sample.name, whole, len(track)))
                if len(track) < whole:
                    why = (
                        "on shared chromosomes" if poorest == sample.name else f"to match {poorest}"
                    )
                    notes[sample.name, name] = f"cut from {whole:,} to {len(track):,} peaks {why}"
            profiles[sample.name, name] = track_density(track, sample.genome).astype(np.float32)
    frame = pd.DataFrame(counts, columns=["track", "sample", "peaks", "peaks_used"])
    return frame.sort_values("track", kind="stable", ignore_index=True), profiles, notes


def _cut(peaks: Peaks, track: str, samples: list[Sample], seed: int) -> tuple[Peaks, str]:
    versions = {s.name: own for s in samples if isinstance(own := s.tracks.get(track), Peaks)}
    chroms = set.intersection(*(own.chroms for own in versions.values()))
    if len(versions) < len(samples) or not chroms:
        return peaks, ""
    count, _, poorest = min(
        (own.sites.chrom.isin(chroms).sum(), len(own), name) for name, own in versions.items()
    )
    return peaks.on(chroms).strongest(count, np.random.default_rng(seed)), poorest
