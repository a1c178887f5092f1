"""Writes Juicer's .hic format, version 9."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import hictkpy
import numpy as np
import pyarrow as pa

from hicarn_jax.contacts import hic_layout
from hicarn_jax.contacts.bins import Bins, Pixels
from hicarn_jax.contacts.contact_map import Weights
from hicarn_jax.contacts.hic_reader import METADATA_ATTRIBUTE, HicMap

_NORM_NAME = "SCALE"  # what Juicebox shows as "Balanced"


def write_hic(
    path: Path, bins: Bins, chunks: Iterable[Pixels], resolutions: Sequence[int], room: int
) -> None:
    """`room` bytes of the header are kept for `annotate_hic`, which must follow."""
    writer = hictkpy.hic.FileWriter(
        path,
        dict(bins.sizes),
        list(resolutions),
        assembly=bins.assembly + " " * room,
        n_threads=2,
        chunk_size=1_000_000,
        tmpdir=path.parent,
        compression_lvl=1,
    )
    for row, column, value in (chunk for chunk in chunks if len(chunk.row)):
        table = pa.table({"bin1_id": row, "bin2_id": column, "count": value.astype(np.float32)})
        writer.add_pixels(table, validate=False)
    writer.finalize(log_lvl="error").close()


def annotate_hic(
    path: Path, assembly: str, metadata: Mapping[str, Any], weights: Mapping[int, Weights]
) -> None:
    hic_layout.add_attribute(path, assembly, METADATA_ATTRIBUTE, json.dumps(metadata))
    if weights:
        maps = [HicMap(path, resolution) for resolution in weights]
        norms = [_norm(one, weights[one.bins.resolution]) for one in maps]
        hic_layout.add_norms(path, _NORM_NAME, norms, maps[0].numbers)


def _norm(contacts: HicMap, weights: Weights) -> hic_layout.Norm:
    """Juicer's form of balancing: divisors that keep each chromosome's total, and their decay."""
    spans = contacts.bins.spans
    longest = max(len(span) for span in spans.values())
    factors = np.nan_to_num(weights.values)
    divisors, totals, by_separation, pairs = [], [], np.zeros(longest), np.zeros(longest)
    for chrom, span in spans.items():
        balanced, raw = np.zeros(longest), 0.0
        for chunk in contacts.pixels(chrom, width=len(span)):
            row, column, value = chunk.where(chunk.column < span.stop)
            product = factors[row] * factors[column]
            balanced += np.bincount(column - row, value * product, longest)
            raw += float(value[product > 0].sum(dtype=np.float64))
        gain = raw / balanced.sum() if raw else 1.0
        divisors.append(1 / (weights.values[span.start : span.stop] * np.sqrt(gain)))
        totals.append(raw)
        by_separation += balanced * gain
        pairs[: len(span)] += np.arange(len(span), 0, -1)
    expected = by_separation / pairs
    scales = [
        float(expected[: len(span)] @ np.arange(len(span), 0, -1) / total) if total else 1.0
        for span, total in zip(spans.values(), totals, strict=True)
    ]
    return hic_layout.Norm(contacts.bins.resolution, divisors, expected, scales)
