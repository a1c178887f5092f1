"""Chooses the features to test, and control positions, in the pooled reads of both conditions.

A feature that was called in one condition would look stronger there by chance alone. The pool
says nothing of how its reads are shared out, so choosing in it favours neither.
"""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
import pandas as pd

from hicarn_jax.callers.domains import insulation
from hicarn_jax.callers.domains.finding import DomainField
from hicarn_jax.callers.loops.field import LoopField, anchors, near
from hicarn_jax.callers.loops.finding import find_loops
from hicarn_jax.callers.loops.guide import Guide
from hicarn_jax.common.arrays import moving_sums, ratio
from hicarn_jax.conditions.lists import PLACE, anchors_on
from hicarn_jax.conditions.reach import Reach
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.blacklist import Blacklist
from hicarn_jax.contacts.chromosomes import in_bins
from hicarn_jax.contacts.frames import bedpe, intervals


class Positions(NamedTuple):
    """Of one kind on one chromosome. `anchors` has the rows of `features`, then the controls.

    `relief` is the mean square of the log strength near each: how much structure there is to vary.
    """

    features: pd.DataFrame
    anchors: np.ndarray
    relief: np.ndarray
    guided: bool = False


@dataclasses.dataclass(frozen=True)
class Finder:
    """`lists` has the user's features of either kind, which are then not called."""

    bins: Bins
    reach: Reach
    lists: dict[str, pd.DataFrame]
    guide: Guide
    blacklist: Blacklist
    control_step: int  # bins

    def __call__(
        self, chrom: str, pool: Band, scatter: float, good: np.ndarray
    ) -> dict[str, Positions]:
        """`pool` is empty outside the `good` bins."""
        field = LoopField(pool, good=good, scatter=scatter)
        controls = np.flatnonzero(good)[:: self.control_step]
        return {
            "loops": self._loops(chrom, field, controls),
            "boundaries": self._boundaries(chrom, pool, scatter, field, controls),
        }

    def _loops(self, chrom: str, field: LoopField, rows: np.ndarray) -> Positions:
        guided = False
        if "loops" in self.lists:
            features, at = self._listed("loops", chrom)
        else:
            found = find_loops(field, self.reach.width, pairs=self.guide.pairs(chrom))
            at, guided = anchors(found), any(found.probability != found.probability_from_reads)
            features = bedpe(self.bins, chrom, at)
        # As far apart as the loops are, but elsewhere along the chromosome.
        rows = rows if len(at) else rows[:0]
        controls = np.column_stack([rows, rows + np.resize(at[:, 1] - at[:, 0], len(rows))])
        clear = ~near(controls, at, self.reach.stencils["loops"].radius / 2)
        both = np.concatenate([at, controls[clear & (controls[:, 1] < len(field.good))]])
        return Positions(features, both, np.zeros(len(both)), guided)

    def _boundaries(
        self, chrom: str, pool: Band, scatter: float, field: LoopField, controls: np.ndarray
    ) -> Positions:
        window = self.reach.window
        even_out = functools.partial(field.background.balanced, good=field.good)
        span = in_bins("delta_span", None, pool.resolution, 2, insulation.DEFAULT_DELTA_SPAN)
        at, _, score = DomainField.of(pool, window, 1 / scatter, even_out).boundaries(
            span // 2, insulation.DEFAULT_MIN_STRENGTH, 1 / scatter
        )
        if "boundaries" in self.lists:
            features, pairs = self._listed("boundaries", chrom)
            at = pairs[:, 0]
        else:
            features = intervals(self.bins, chrom, at, at + 1)
        # A call marks the bin after the slope turns, which may be one past the valley's floor.
        floors = at - ((at > 0) & (score[at - 1] < score[at]))
        both = np.concatenate([floors, controls])
        return Positions(features, np.column_stack([both, both]), _relief(score, window)[both])

    def _listed(self, kind: str, chrom: str) -> tuple[pd.DataFrame, np.ndarray]:
        listed = self.lists[kind]
        return listed[listed.on == chrom].drop(columns=PLACE), anchors_on(listed, chrom)


def _relief(score: np.ndarray, window: int) -> np.ndarray:
    sides = np.pad(score, window, constant_values=np.nan)
    depth = ((sides[: -2 * window] + sides[2 * window :]) / 2 - score) * np.log(2)
    squares = moving_sums(np.nan_to_num(depth) ** 2, -window, window)
    return ratio(squares, moving_sums(np.isfinite(depth), -window, window))
