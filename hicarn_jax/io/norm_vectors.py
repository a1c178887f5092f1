"""Juicer's norm vectors: one divisor a line, in a file beside the dump and of the same name."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from hicarn_jax.common.cells import Table
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lines import read_lines
from hicarn_jax.common.table_layout import holds_data
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.contact_map import Weights
from hicarn_jax.io.spool import Spool

_ENDINGS = ("KRnorm", "SCALEnorm", "SQRTVCnorm", "VCnorm")  # in order of preference

_log = logging.getLogger(__name__)


def with_norms(
    dumps: Mapping[str, Path], spool: Spool, resolution: int
) -> tuple[Bins, Weights | None]:
    """The bins and weights of each chromosome's dump. A vector also shows its length."""
    divisors = {}
    for number, (chrom, dump) in enumerate(dumps.items()):
        length = max(spool.lengths[number], 1)
        divisors[chrom] = _vector_beside(dump, length)
    bins = Bins({chrom: len(one) * resolution for chrom, one in divisors.items()}, resolution)
    without = [chrom for chrom, one in divisors.items() if np.isnan(one).all()]
    if len(without) == len(dumps):
        return bins, None
    if without:
        _log.warning(f"{spool.source} has no norm vector for {listing(without)}.")
    values = 1 / np.concatenate(list(divisors.values()))
    return bins, Weights(values, cis_only=True, ignore_diags=0, name="norm vector")


def _vector_beside(dump: Path, length: int) -> np.ndarray:
    stem = Path(dump.name.removesuffix(".gz")).stem
    names = (f"{stem}.{ending}{gz}" for ending in _ENDINGS for gz in ("", ".gz"))
    for path in filter(Path.is_file, map(dump.with_name, names)):
        values = _read_vector(path)
        good = np.isfinite(values) & (values > 0)
        # Where balancing failed, Juicer leaves an empty file or one of NaN.
        if not good.any():
            continue
        if len(values) < length:
            raise InputError(
                f"{path} has {len(values):,} values, but {dump.name} reaches bin {length:,}. It "
                "is cut short or of another map: replace it, or move it away."
            )
        return np.where(good, values, np.nan)
    return np.full(length, np.nan)


def _read_vector(path: Path) -> np.ndarray:
    lines = pd.Series([line for chunk in read_lines(path) for line in chunk], dtype="string")
    lines.index += 1
    cells = lines[lines.map(holds_data).astype(bool)].str.strip().to_frame("1")
    return Table(str(path), cells, has_header=False, delimiter="\t").numbers("1").to_numpy()
