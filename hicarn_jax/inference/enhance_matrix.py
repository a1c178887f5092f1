"""Enhances a matrix in memory."""

from typing import Literal, TypedDict, Unpack, overload

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.config import DEFAULT_MODEL
from hicarn_jax.contacts.band import Band, to_pixels
from hicarn_jax.contacts.contact_map import check_values
from hicarn_jax.contacts.limits import check_dense
from hicarn_jax.inference.enhancer import (
    Enhancer,
    as_enhancer,
    band_width,
    check_depth_factor,
    default_distance,
)
from hicarn_jax.training.checkpoint import Checkpoint


class _Options(TypedDict, total=False):
    resolution: int
    model: PathLike | Checkpoint | Enhancer
    max_distance: int | None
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
    resolution: int = 10_000,
    model: PathLike | Checkpoint | Enhancer = DEFAULT_MODEL,
    max_distance: int | None = None,
    depth_factor: float = 1.0,
    paper_tiles: bool = False,
    uncertainty: bool = False,
) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
    """Enhances one chromosome or region, given as a symmetric matrix of raw counts.

    One triangle will do. The result is a new symmetric float32 matrix, and with `uncertainty`
    a second one of its standard errors.
    """
    check_depth_factor(depth_factor)
    if resolution <= 0:
        raise InputError(f"the resolution is a positive number of base pairs, not {resolution}.")
    counts = _symmetric(np.asarray(matrix))
    enhancer = as_enhancer(model, paper_tiles)
    enhancer.check_resolution(resolution)
    distance = default_distance(resolution) if max_distance is None else max_distance
    width = band_width(distance, resolution, len(counts))
    band = Band.from_square(counts, resolution, enhancer.context_width(width))
    rates, errors = enhancer.estimate(band, width, uncertainty=uncertainty)

    def pasted(near: np.ndarray, square: np.ndarray) -> np.ndarray:
        row, column, _ = to_pixels(band.counts[:, :width])
        square[row, column] = square[column, row] = 0
        row, column, value = to_pixels(near)
        square[row, column] = square[column, row] = value
        square *= depth_factor
        return square

    if errors is None:
        return pasted(rates, counts)
    counting_errors = np.sqrt(counts)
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
