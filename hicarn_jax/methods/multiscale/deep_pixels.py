"""Where reads are many, a model's own errors could outweigh their noise."""

import numpy as np

from hicarn_jax.contacts.band import Band

# From a thousand reads on, a pixel's own count is as near its rate as any model's estimate.
_FADE_TO_READS = (500, 1000)
_WELL_READ = 10  # a diagonal's mean count


def lean_on_reads(rates: np.ndarray, errors: np.ndarray | None, band: Band) -> None:
    """Moves such rates toward the band's counts, and their errors to match, in place."""

    def lean(pixels: tuple, share: float | np.ndarray) -> None:
        rates[pixels] = (1 - share) * rates[pixels] + share * band.counts[pixels]
        if errors is not None:
            # A count has a count's noise, whatever the model thought.
            errors[pixels] = np.maximum(errors[pixels], np.sqrt(share * rates[pixels]))

    totals = rates.sum(axis=0)
    for separation in np.flatnonzero(totals >= _WELL_READ * band.mask.sum()):
        # James and Stein's rule: whatever misfit counting noise cannot explain goes back in.
        scatter = np.square(
            band.counts[:, separation] - rates[:, separation], dtype=np.float64
        ).sum()
        if scatter > totals[separation]:
            lean((slice(None), separation), 1 - totals[separation] / scatter)
    large = np.nonzero(rates > _FADE_TO_READS[0])
    lean(large, np.interp(rates[large], _FADE_TO_READS, (0, 1)))
