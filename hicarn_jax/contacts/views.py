"""The values that a heat map shows of one region: contacts, their enrichment, or a ratio."""

from collections.abc import Sequence

import numpy as np

from hicarn_jax.contacts.band import Band, outer
from hicarn_jax.contacts.expected import Expected

_FAINT = 0.05  # of the expected value: what keeps a ratio of smooth maps finite


def depth_gains(bands: Sequence[Band], width: int | None = None) -> list[float]:
    """What brings each band to the depth of the deepest, over the first `width` diagonals."""
    shared = min(width or bands[0].width, *(band.width for band in bands))
    # Off the main diagonal, which some pipelines remove, and in the bins that all have.
    pairs = outer(np.all([band.mask for band in bands], axis=0), shared)
    pairs[:, : min(1, shared - 1)] = False
    totals = [float(band.counts[:, :shared].sum(where=pairs, dtype=float)) for band in bands]
    return [max(totals) / total if total else 1.0 for total in totals]


def observed_over_expected(band: Band, width: int) -> Band:
    """A balanced band over its smoothed decay; NaN in empty pixels and past `width` diagonals."""
    with np.errstate(divide="ignore", invalid="ignore"):
        enrichment = band.counts / Expected.of(band).decay
    return _known_only(
        enrichment, (band.counts > 0) & (np.arange(band.width) < width), band.resolution
    )


def log_ratio(band: Band, reference: Band, read: float, width: int) -> Band:
    """log2 of two bands at one depth; NaN in empty bins, and past `width` diagonals.

    Both get the value of one `read` more, so that a pixel of few reads stays pale.
    """
    floor = np.maximum(_FAINT * Expected.of(reference).decay, max(read, 1e-30))
    known = outer(band.mask & reference.mask, band.width) & (np.arange(band.width) < width)
    ratio = np.log2(band.counts + floor) - np.log2(reference.counts + floor)
    return _known_only(ratio, known, band.resolution)


def _known_only(values: np.ndarray, known: np.ndarray, resolution: int) -> Band:
    inside = outer(np.ones(len(values), bool), values.shape[1])
    return Band(np.where(known, values, np.where(inside, np.nan, 0)), resolution)
