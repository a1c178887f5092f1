"""How far from the diagonal, and how far around a feature, conditions are compared."""

import dataclasses
import functools

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length
from hicarn_jax.contacts.chromosomes import in_bins
from hicarn_jax.contacts.pileup import Stencil

_FEWEST_DIAGONALS = 5
_WINDOW = 200_000
_FEWEST_WINDOW_BINS = 4
_MOST_WINDOW_BINS = 500


@dataclasses.dataclass(frozen=True)
class Reach:
    """Loops are under `width` bins long, and insulation is taken over `window` bins."""

    resolution: int
    width: int
    window: int

    @classmethod
    def of(cls, resolution: int, max_distance: Length | None, window: Length | None) -> "Reach":
        width = in_bins("max_distance", max_distance, resolution, _FEWEST_DIAGONALS)
        span = in_bins("window", window, resolution, _FEWEST_WINDOW_BINS, _WINDOW)
        if span > _MOST_WINDOW_BINS:
            raise InputError(
                f"the window is {span} bins, over the limit of {_MOST_WINDOW_BINS}. Pass a "
                "smaller --window or a coarser --resolution."
            )
        return cls(resolution, width, span)

    @functools.cached_property
    def stencils(self) -> dict[str, Stencil]:
        both = Stencil.of_loops(self.resolution), Stencil.of_boundaries(self.window)
        return {stencil.kind: stencil for stencil in both}

    @property
    def band_width(self) -> int:
        """The diagonals to read, so that every feature has its surroundings."""
        loops, boundaries = (2 * stencil.radius for stencil in self.stencils.values())
        return max(self.width + loops, boundaries + 1)
