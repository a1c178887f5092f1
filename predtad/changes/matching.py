"""Makes samples comparable, so that a poorer experiment does not pass for a change."""

import numpy as np
import pandas as pd

from hicarn_jax.common.tracks.peaks import Peaks
from predtad.inputs.tracks import Sample

# Even good replicates miss about a fifth of each other's peaks.
_MOST_KEPT = 0.8


def shared_tracks(samples: list[Sample]) -> list[str]:
    """Those that every sample has, and as the same kind."""
    kinds = [{(name, track.kind) for name, track in one.tracks.items()} for one in samples]
    return sorted(name for name, _ in set.intersection(*kinds))


def match_peak_numbers(samples: list[Sample], seed: int) -> list[Sample]:
    """Cuts each shared peak track to its strongest peaks, as many as the poorest sample has.

    Only the chromosomes on which every sample has that track are kept.
    """
    tracks = [dict(sample.tracks) for sample in samples]
    for name in shared_tracks(samples):
        versions = [track for one in samples if isinstance(track := one.tracks[name], Peaks)]
        if versions and (chroms := set.intersection(*(one.chroms for one in versions))):
            versions = [peaks.on(chroms) for peaks in versions]
            count = min(map(len, versions))
            for chosen, peaks in zip(tracks, versions, strict=True):
                chosen[name] = peaks.strongest(count, np.random.default_rng(seed))
    return [sample.with_tracks(chosen) for sample, chosen in zip(samples, tracks, strict=True)]


def thinned(sample: Sample, matched: Sample, rng: np.random.Generator) -> Sample:
    """The same cells in a poorer experiment: as many peaks as `matched` has, drawn at random."""
    tracks = dict(matched.tracks)
    for name, track in matched.tracks.items():
        if isinstance(track, Peaks) and isinstance(whole := sample.tracks[name], Peaks):
            whole = whole.on(track.chroms)
            tracks[name] = whole.random_part(min(len(track), int(_MOST_KEPT * len(whole)) + 1), rng)
    return matched.with_tracks(tracks)


def peak_counts(samples: list[Sample], matched: list[Sample]) -> pd.DataFrame:
    """track, sample, peaks and peaks_used."""
    rows = [
        (name, one.name, len(whole), len(track))
        for before, one in zip(samples, matched, strict=True)
        for name, track in one.tracks.items()
        if isinstance(track, Peaks) and isinstance(whole := before.tracks[name], Peaks)
    ]
    frame = pd.DataFrame(rows, columns=["track", "sample", "peaks", "peaks_used"])
    return frame.sort_values("track", kind="stable", ignore_index=True)
