"""Enhances a matrix in memory."""

from typing import Literal, TypedDict, Unpack, overload

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length, to_bp
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.contact_map import check_values
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.limits import check_dense
from hicarn_jax.contacts.scatter import measure_scatter
from hicarn_jax.inference.enhancer import (
    Model,
    as_enhancer,
    band_width,
    check_depth_factor,
    enhanced_distance,
)


class _Options(TypedDict, total=False):
    resolution: Length
    model: Model
    max_distance: Length | None
    depth_factor: float
    paper_tiles: bool


@overload
def enhance_array(
    matrix: np.ndarray, *, uncertainty: Literal[False] = False, **options: Unpack[_Options]
) -> np.ndarray: ...
@overload
def enhance_array(
    matrix: np.ndarray, *, uncertainty: Literal[True], **options: Unpack[_Options]
) -> tuple[np.ndarray, np.ndarray]: ...
def enhance_array(
    matrix: np.ndarray,
    *,
    resolution: Length = 10_000,
    model: Model = DEFAULT_MODEL,
    max_distance: Length | None = None,
    depth_factor: float = 1.0,
    paper_tiles: bool = False,
    uncertainty: bool = False,
) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
    """Enhances one chromosome or region in memory.

    Args:
        matrix: A symmetric matrix of raw counts. One triangle will do.
        resolution: Its bin size.
        model: A shipped model's name, a trained model's folder, a checkpoint or an `Enhancer`.
        max_distance: Enhance contacts closer than this. By default 2 Mb, and at most 400 bins.
        depth_factor: Multiplies every pixel.
        paper_tiles: For hicarn1 and hicarn2, use the paper's tiles, which leave seams.
        uncertainty: Give standard errors too.

    Returns:
        A new symmetric float32 matrix, and with `uncertainty` a second one of its standard errors.
    """
    check_depth_factor(depth_factor)
    if not (size := to_bp(resolution, "resolution")):
        raise InputError("--resolution is a positive number of base pairs, not 0.")
    counts = _symmetric(np.asarray(matrix))
    enhancer = as_enhancer(model, paper_tiles)
    enhancer.check_resolution(size)
    width = band_width(enhanced_distance(max_distance, size), size, len(counts))
    band = Band.from_square(counts, size, enhancer.context_width(width))
    calm = tamed(band)
    scatter = measure_scatter([calm])
    enhancer.tell_depth(calm, scatter)
    rates, errors = enhancer.estimate(band, width, scatter, uncertainty=uncertainty)

    def pasted(near: np.ndarray, square: np.ndarray) -> np.ndarray:
        row, column, _ = to_pixels(band.counts[:, :width])
        square[row, column] = square[column, row] = 0
        row, column, value = to_pixels(near)
        square[row, column] = square[column, row] = value
        square *= depth_factor
        return square

    if errors is None:
        return pasted(rates, counts)
    counting_errors = np.sqrt(counts * scatter)
    return pasted(rates, counts), pasted(errors, counting_errors)


def _symmetric(matrix: np.ndarray) -> np.ndarray:
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or matrix.dtype.kind not in "iuf":
        raise InputError(
            f"a map is a square array of numbers, not {matrix.shape} of {matrix.dtype}."
        )
    check_dense(len(matrix), "the array")
    check_values(matrix, "the array", raw=True)
    if not matrix.any():
        raise InputError("the array has no contacts.")
    if np.array_equal(matrix, matrix.T):
        return matrix.astype(np.float32)
    if np.tril(matrix, -1).any() and np.triu(matrix, 1).any():
        raise InputError("the array is not symmetric. Pass one region against itself.")
    return np.maximum(matrix, matrix.T).astype(np.float32)
