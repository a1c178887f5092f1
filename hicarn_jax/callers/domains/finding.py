"""Domains and boundaries of one band, as every verb calls them."""

import dataclasses
from collections.abc import Callable

import numpy as np

from hicarn_jax.callers.domains import insulation, topdom
from hicarn_jax.callers.domains.gaps import bridged, without_sparse_stretches
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.chromosomes import in_bins
from hicarn_jax.contacts.expected import balanced

DEFAULT_WINDOWS = {"topdom": topdom.DEFAULT_WINDOW, "insulation": insulation.DEFAULT_WINDOW}

_FEWEST_DEFAULT_BINS = 3


def default_window(method: str, resolution: int) -> int:
    """In bins."""
    return in_bins("window", None, resolution, _FEWEST_DEFAULT_BINS, DEFAULT_WINDOWS[method])


@dataclasses.dataclass(frozen=True)
class DomainField:
    """A band without its sparse stretches, as `values` and `even`, and that with gaps bridged."""

    values: Band
    even: Band
    whole: Band
    window: int

    @classmethod
    def of(
        cls,
        band: Band,
        window: int,
        reads_per_value: float | None,
        even_out: Callable[[Band], Band] | None = balanced,
    ) -> "DomainField":
        """With no `reads_per_value` nothing is too sparse. With no `even_out`, gaps stay."""
        if reads_per_value:
            band = without_sparse_stretches(band, window, reads_per_value)
        if even_out is None or not band.mask.any():
            return cls(band, band, band, window)
        even = even_out(band)
        return cls(band, even, bridged(even, window), window)

    def domains(self) -> tuple[topdom.Partition, int]:
        """TopDom's parts of the span that has contacts, and that span's first bin."""
        if not self.whole.mask.any():
            return topdom.Partition(np.zeros(1, int), np.zeros(0, str), np.zeros(0)), 0
        first, stop = self.whole.covered
        return topdom.topdom(self.whole.crop(first, stop), self.window), first

    def boundaries(
        self, reach: int, min_strength: float, reads_per_value: float | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Insulation's valleys, their strengths, and each bin's score.

        With `reads_per_value` the values are counts, and a valley must also outdo their noise.
        """
        score, least = insulation.insulation_score(self.whole, self.window), np.array(min_strength)
        if reads_per_value:
            reads = self.values.counts * reads_per_value
            least = np.maximum(
                least, insulation.noise_strength(reads, self.even.counts, self.window)
            )
        return *insulation.boundaries(score, reach, least), score
