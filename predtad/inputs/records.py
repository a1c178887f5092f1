"""The files that PredTAD writes: versioned JSON, and tracks for a genome browser."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.version import __version__
from predtad.inputs.genome import Genome


def write_record(path: Path, format_version: int, content: dict[str, Any]) -> None:
    record = {"format_version": format_version, "written_by": f"predtad {__version__}", **content}
    path.write_text(json.dumps(record, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_record(path: Path, newest_version: int, writer: str) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path.parent} has no {path.name}. Name a folder that `{writer}` wrote.")
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        too_new = record["format_version"] > newest_version
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or `{writer}` did not write it.") from error
    if too_new:
        raise InputError(f"{path} comes from a later release. Upgrade hicarn-jax.")
    return record


def write_bedgraph(path: Path, genome: Genome, probability: np.ndarray, title: str) -> None:
    """The bins whose probability is not NaN."""
    bins = genome.bins().assign(value=probability).dropna()
    lines = map("{}\t{}\t{}\t{:.4f}\n".format, *(bins[column].tolist() for column in bins))
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write(f'track type=bedGraph name="{_plain(title)}" viewLimits=0:1 autoScale=off\n')
        stream.writelines(lines)


def write_bed(path: Path, frame: pd.DataFrame, title: str) -> None:
    """From the columns chrom, start, end, name and strength, which becomes the score."""
    rows = frame[["chrom", "start", "end", "name"]].assign(score=frame.strength.fillna(0))
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write(f'track name="{_plain(title)}"\n')
        rows.to_csv(stream, sep="\t", header=False, index=False, float_format="%.4g")


def _plain(title: str) -> str:
    return re.sub(r'["\s]+', " ", title)
