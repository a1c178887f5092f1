"""The pixels worth a closer look: summits of a blur that stand above their surroundings."""

import numpy as np

from hicarn_jax.callers.loops.sums import RectangleSums

_BROAD_DOTS_UP_TO = 15_000  # in coarser bins, a dot is little more than a pixel
# A blur's weight on its centre, and the radius of the surroundings.
_BROAD, _NARROW = (1.5, 6), (4.0, 2)
# Loops are commoner at short range and in rich surroundings, so less z is asked for there.
_LEAST_Z, _PER_LOG_SEPARATION, _PER_LOG_LEVEL = 1.2, 0.55, 0.7
_TYPICAL_SPAN = 300_000
_DENOISED_SHARE = 0.35  # of that z: denoising shrinks peaks


def summits(
    sums: RectangleSums, separations: range, resolution: int, denoised: int = 0
) -> np.ndarray:
    """Rows of two bins. The first `denoised` diagonals hold expected counts."""
    centre, radius = _BROAD if resolution <= _BROAD_DOTS_UP_TO else _NARROW
    blurred, around = _blurred(sums.pixels, centre), sums.squares(radius)
    blurred *= ((centre + 2) / (centre**2 + 2)) ** 2  # so that its variance is its mean
    level = np.maximum(around[..., 0] + 1, 1) / (around[..., 1] + 1)
    half_z = np.sqrt(blurred[..., 0] + 0.5) - np.sqrt(np.abs(blurred[..., 1] * level) + 0.5)
    half_z[: separations.start] = half_z[separations.stop :] = -np.inf
    half_z[:denoised] /= _DENOISED_SHARE
    span = np.arange(sums.width, dtype=np.float32) * max(resolution, 10_000) / _TYPICAL_SPAN
    needed = _LEAST_Z + _PER_LOG_SEPARATION * np.log(np.maximum(span, 1))[:, None]
    hopeful = 2 * half_z > np.maximum(needed - _PER_LOG_LEVEL * np.log(level), 0.2)
    places, half_z = np.flatnonzero(hopeful), half_z.ravel()
    for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)):
        neighbours = half_z.take(places + (right - down) * sums.length + down, mode="clip")
        places = places[half_z[places] >= neighbours]
    separation, row = np.divmod(places, sums.length)
    return np.column_stack([row, row + separation])[sums.pixels[separation, row, 1] > 0]


def _blurred(pixels: np.ndarray, centre: float) -> np.ndarray:
    """By weights of 1, `centre` and 1 along the matrix's rows, and then along its columns."""
    across = pixels * centre
    across[1:] += pixels[:-1]
    across[:-1] += pixels[1:]
    both = across * centre
    both[1:, :-1] += across[:-1, 1:]
    both[:-1, 1:] += across[1:, :-1]
    return both
