"""The two feature sets.

A feature is named `SOURCE: what`. Its source is a track or a piece of annotation, or two
joined by `+`. Saved models find their features by these names, so a name's meaning is fixed.
"""

from typing import Any, Protocol

import numpy as np

from hicarn_jax.common.errors import InputError
from predtad.features.context import ContextFeatures
from predtad.features.marks import sample_marks
from predtad.features.paper import PaperFeatures
from predtad.inputs.annotation import Annotation
from predtad.inputs.tracks import Sample

FEATURE_SETS = ("context", "paper")


class Features(Protocol):
    names: list[str]
    stride: int  # The booster sees every `stride`-th bin.
    shortfall: float  # The share of the usual CTCF sites that the sample lacks.

    def rows(self, bins: np.ndarray, names: list[str]) -> Any:
        """A matrix, or something sliced like one, for sorted `bins`; NaN for unknown names."""


def make_features(feature_set: str, sample: Sample, annotation: Annotation) -> Features:
    if feature_set not in FEATURE_SETS:
        raise InputError(f"the feature set is context or paper, not {feature_set!r}.")
    if feature_set == "paper":
        return PaperFeatures(sample, annotation)
    return ContextFeatures(sample.genome, sample_marks(sample, annotation))


def sources_of(feature: str) -> list[str]:
    return feature.partition(": ")[0].split("+")
