"""Evens out a map's coverage: by its file's weights where they can be trusted, or else its own."""

import logging

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from hicarn_jax.common.arrays import ratio, runs
from hicarn_jax.common.chroms import match_chrom
from hicarn_jax.common.errors import listing
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.expected import Expected, balanced

_MUCH_MASKED, _TOO_MUCH_MASKED = 0.2, 0.5  # of the bins that have reads
_ASTRAY = 3.0  # times its neighbours' balanced coverage, either way
_NEIGHBOURS = 21

_log = logging.getLogger(__name__)


class Balancer:
    """Balances one map's chromosomes, and keeps account of how.

    Masked runs of up to `window` bins are short. Weights of a whole genome leave the first
    diagonals higher in some stretches than in others; `levelled` takes that out too.
    """

    def __init__(self, contacts: ContactMap, window: int, *, levelled: bool) -> None:
        self._window, self._levelled = window, levelled
        self._contacts, self._weights = contacts, contacts.weights()
        self._masked: dict[str, float] = {}
        self._estimated: dict[str, str] = {}

    def __call__(self, chrom: str, band: Band) -> Band:
        """`band` is the whole of `chrom`, without hot pixels. Bad bins come out empty."""
        expected, weights = Expected.of(band), self._stored(chrom)
        good = expected.well_covered
        kept = np.count_nonzero(good & (weights > 0))
        if expected.pull_down:
            self._estimated[chrom] = "weights cannot balance a pull-down"
        elif not weights.any():
            self._estimated[chrom] = "there are no weights"
        elif kept < (1 - _TOO_MUCH_MASKED) * good.sum():
            self._estimated[chrom] = "the weights mask most bins"
        if chrom in self._estimated:
            even = expected.balanced(band)
        else:
            weights = _mended(weights, expected, self._window)
            if self._levelled:
                level = weights * expected.coverage
                weights *= (
                    ratio(
                        *(gaussian_filter1d(1.0 * one, self._window) for one in (level > 0, level))
                    )
                    * level[level > 0].mean()
                )
            even = balanced(band, weights)
        self._masked[chrom] = 1 - even.mask.sum() / band.mask.sum()
        return even

    def tell(self) -> None:
        """One line for each reason not to have used the file's weights, and one for heavy masks."""
        path, order = self._contacts.path, self._contacts.bins.sizes
        for reason in sorted(set(self._estimated.values())):
            chroms = [chrom for chrom in order if self._estimated.get(chrom) == reason]
            share = np.mean([self._masked[chrom] for chrom in chroms])
            _log.warning(
                f"{path}, {listing(chroms, 4)}: {reason}, so coverage was estimated from the "
                f"contacts. That masks {share:.1%} of the bins that have reads."
            )
        shares = ((chrom, self._masked.get(chrom, 0)) for chrom in order)
        if much := [f"{share:.0%} of {chrom}" for chrom, share in shares if share > _MUCH_MASKED]:
            _log.warning(f"{path}: balancing masks {listing(much)}, of the bins that have reads.")

    def _stored(self, chrom: str) -> np.ndarray:
        bins = self._contacts.bins
        span = bins.spans[match_chrom(chrom, bins.sizes, self._contacts.path)]
        if self._weights is None:
            return np.zeros(len(span))
        return np.nan_to_num(self._weights.values[span.start : span.stop])


def _mended(weights: np.ndarray, expected: Expected, longest: int) -> np.ndarray:
    """Short masked runs that have reads get weights from their coverage, in step with the rest.

    So do weights far out of line: balancing a hot pixel all but erases the rows of its two bins.
    """
    level = weights * expected.coverage
    known = np.flatnonzero(level > 0)
    usual = np.interp(
        np.arange(len(level)), known, median_filter(level[known], _NEIGHBOURS, mode="mirror")
    )
    trusted = (level * _ASTRAY > usual) & (level < usual * _ASTRAY)
    mended = np.where(trusted, weights, usual * expected.weights(expected.well_covered))
    for start, stop in runs(weights == 0):
        mended[start:stop] *= stop - start <= longest
    return mended
