"""DeepHiC's and HiCARN's file of one chromosome: a dense `hic`, and its mappable bins, `compact`.

Files written here add `about`, with what those programs leave out, and any `weights`.
"""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from hicarn_jax.common.errors import InputError, damaged, listing
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import ContactMap, Weights
from hicarn_jax.contacts.limits import check_dense
from hicarn_jax.io.dense_reader import add_rows, unlabelled
from hicarn_jax.io.hints import Hints
from hicarn_jax.io.spool import Spool, SpooledMap

_MATRIX_NAMES = ("hic", "hicarn", "deephic")
_CHUNK_ROWS = 256


def open_npz(hints: Hints) -> ContactMap:
    try:
        with np.load(hints.path, allow_pickle=False) as archive:
            return _read(archive, hints)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise damaged(hints.path, error) from error


def _read(archive: np.lib.npyio.NpzFile, hints: Hints) -> ContactMap:
    path = hints.path
    name = next((name for name in _MATRIX_NAMES if name in archive.files), None)
    if name is None:
        raise InputError(
            f"{path} holds tiles for training, not a map. Name one chromosome's .npz."
            if "data" in archive.files
            else f"{path} is not a contact map: it has no `hic`, only {listing(archive.files)}."
        )
    about = json.loads(archive["about"].item()) if "about" in archive.files else {}
    # Row by row: a chromosome's square takes gigabytes.
    with zipfile.ZipFile(path) as members, members.open(f"{name}.npy") as file:
        first_version = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = header(file)
        if len(shape) != 2 or not 0 < shape[0] == shape[1] or dtype.kind not in "iuf":
            raise InputError(f"{path} has a `{name}` of {shape} {dtype}, not a square of numbers.")
        length = shape[0]
        check_dense(length, path)
        own = Bins(**about["bins"]) if about else None
        if own:
            hints = Hints(path, chroms=tuple(own.sizes), resolution=own.resolution)
        bins, located = unlabelled(hints, length)
        size, spool = length * dtype.itemsize, Spool(path)
        rows = (np.frombuffer(file.read(size), dtype, length) for _ in range(length))
        add_rows(spool, rows, located)
    weights = Weights(archive["weights"], **about["recipe"]) if "recipe" in about else None
    return SpooledMap(spool, own or bins, metadata=about.get("metadata"), weights=weights)


def write_npz(
    path: Path, contacts: ContactMap, metadata: Mapping[str, Any], weights: Weights | None
) -> None:
    (chrom,), length = contacts.bins.sizes, len(contacts.bins)
    row, column, value = Pixels.merged(contacts.pixels(chrom))
    upper = sparse.csr_array((value, (row, column)), shape=(length, length))
    matrix = (upper + sparse.triu(upper, 1).T).tocsr()
    about = {"bins": dataclasses.asdict(contacts.bins), "metadata": metadata}
    mappable, arrays = np.diff(matrix.indptr) > 0, {}
    if weights:
        about["recipe"] = {"cis_only": weights.cis_only, "ignore_diags": weights.ignore_diags}
        arrays["weights"] = weights.values
        mappable &= np.isfinite(weights.values)
    arrays |= {"compact": np.flatnonzero(mappable), "about": np.array(json.dumps(about))}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("hic.npy", "w", force_zip64=True) as file:
            header = {"descr": value.dtype.str, "fortran_order": False, "shape": matrix.shape}
            npy.write_array_header_1_0(file, header)
            for start in range(0, length, _CHUNK_ROWS):
                file.write(matrix[start : start + _CHUNK_ROWS].toarray().tobytes())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                npy.write_array(file, array, allow_pickle=False)
