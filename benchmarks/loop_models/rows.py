"""A training map's candidates, with their features and labels."""

import dataclasses

import numpy as np
from scipy.spatial import KDTree

from benchmarks.loop_models.maps import Example
from hicarn_jax.callers.loops.describing import described
from hicarn_jax.callers.loops.field import LoopField, near
from hicarn_jax.callers.loops.guide import PriorBand
from hicarn_jax.callers.loops.prior import Pairs

TOLERANCE = 25_000


@dataclasses.dataclass(frozen=True)
class Rows:
    """`loops` are those within the map, in bins, as `pixels` are."""

    source: str
    chrom: str
    clumped: bool
    resolution: int
    length: int
    depth: float  # at 10 kb
    loops: np.ndarray
    pixels: np.ndarray
    inputs: np.ndarray

    @classmethod
    def of(cls, example: Example, field: LoopField, pairs: Pairs | None = None) -> "Rows":
        """With `pairs`, the guided networks' candidates and features."""
        band, size = example.band, example.band.resolution
        prior = pairs and PriorBand(pairs, len(band), field.separations(example.width), size)
        blocks = described(field, example.width, prior.hopeful if prior else None)
        pixels, _, inputs = map(np.concatenate, zip(*blocks, strict=True))
        if prior:
            inputs = np.hstack([inputs, prior.features(pixels)])
        loops = example.loops / size - 0.5
        loops = loops[(loops[:, 0] >= 0) & (loops[:, 1] < len(band))]
        depth = band.depth * (10_000 / size) ** 2
        facts = example.source, example.chrom, field.clumping > 1, size, len(band), depth
        return cls(*facts, loops, pixels, inputs.astype(np.float16))

    @property
    def tolerance(self) -> float:
        return max(TOLERANCE / self.resolution, 0.75)

    @property
    def near_a_loop(self) -> np.ndarray:
        return near(self.pixels, self.loops, self.tolerance)

    def only(self, rows: np.ndarray) -> "Rows":
        return dataclasses.replace(self, pixels=self.pixels[rows], inputs=self.inputs[rows])


def matched(calls: np.ndarray, loops: np.ndarray, tolerance: float) -> np.ndarray:
    """Which of `calls`, best first, take a loop that no better call has taken."""
    right, taken = np.zeros(len(calls), bool), set[int]()
    for call, close in enumerate(KDTree(loops).query_ball_point(calls, tolerance, p=np.inf)):
        if free := [loop for loop in close if loop not in taken]:
            right[call] = True
            taken.add(free[np.abs(loops[free] - calls[call]).sum(axis=1).argmin()])
    return right
