"""Hides inputs in training, so that a model still works when a sample lacks some."""

import numpy as np

from predtad.features import sources_of


def hidden_columns(
    count: int, names: list[str], tracks: list[str], rng: np.random.Generator
) -> np.ndarray:
    """For `count` random choices of inputs, each with one of `tracks`: the `names` they lack."""
    sources_by_name = [sources_of(name) for name in names]
    sources = sorted(set(tracks).union(*sources_by_name))
    # Rates below zero leave CTCF alone, the commonest case in use.
    kept = rng.random((count, len(sources))) < rng.uniform(-0.2, 1, (count, 1))
    track_places = np.array([sources.index(track) for track in tracks])
    if "CTCF" in tracks:
        kept[:, sources.index("CTCF")] = rng.random(count) < 0.8
    bare = np.flatnonzero(~kept[:, track_places].any(axis=1))
    kept[bare, rng.choice(track_places, len(bare))] = True
    needs = np.array([[source in own for own in sources_by_name] for source in sources])
    return (~kept).astype(np.float32) @ needs.astype(np.float32) > 0
