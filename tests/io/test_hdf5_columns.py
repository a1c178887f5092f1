"""Raw chunks against HDF5's own filters. `enhance` reads in one thread and writes in another."""

import concurrent.futures
import multiprocessing

import h5py
import numpy as np
import pytest

from hicarn_jax.io import hdf5_columns


def copies_are_exact(folder):
    hdf5_columns.CHUNK = 256
    values = np.random.default_rng(0).integers(0, 1000, 400_000, np.int32)
    with h5py.File(folder / "source.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=(200,), shuffle=True, compression=1)

    def copy(number):
        with h5py.File(folder / f"{number}.h5", "w") as target:
            column = hdf5_columns.GrowingColumn(target, "x", np.int32)
            for start in range(0, len(values), 50_000):
                with h5py.File(folder / "source.h5") as source:
                    column.append(hdf5_columns.read_column(source["x"], start, start + 50_000))
            column.close()
            return np.array_equal(target["x"][:], values)

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        return all(threads.map(copy, range(8)))


@pytest.mark.slow
def test_threads_that_read_and_write_at_once_get_exact_copies(tmp_path):
    # In another process, since a race within HDF5 ends in a segmentation fault.
    spawn = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, spawn) as process:
        assert process.submit(copies_are_exact, tmp_path).result()


@pytest.mark.parametrize("dtype", ["i4", "i8", ">f4", "u1"])
@pytest.mark.parametrize(
    "filters",
    [
        {"compression": 6, "shuffle": True},
        {"compression": 6, "shuffle": True, "fletcher32": True},
        {"compression": 6},
        {"compression": "lzf", "shuffle": True},
    ],
)
def test_any_range_of_a_column_reads_as_it_was_written(dtype, filters, tmp_path):
    values = np.random.default_rng(0).integers(0, 70_000, 1000).astype(dtype)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        column = file.create_dataset("x", data=values, chunks=(64,), **filters)
        for start, stop in ((0, 1000), (63, 65), (64, 128), (5, 5), (990, 1200)):
            read = hdf5_columns.read_column(column, start, stop)
            np.testing.assert_array_equal(read, values[start:stop])
