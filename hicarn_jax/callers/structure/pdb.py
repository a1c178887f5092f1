"""Structures as PDB files, which PyMOL, ChimeraX and Mol* open."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lines import read_lines
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.region import Region

_BOND = 3.8  # as between a protein's alpha carbons, which viewers draw well
_LARGEST = 999.0  # that the format's columns hold
_REMARK = re.compile(r"REMARK 250 REGION (.+):(\d+)-(\d+) BINS (\d+) ALPHA (\S+) FIT (\S+)")


@dataclasses.dataclass(frozen=True)
class Structure:
    """`points` has x, y and z for each bin of `region`: NaN for one with no contacts.

    Its scale and handedness are arbitrary. `fit` is the Spearman correlation of its distances
    with the contacts to the power -`alpha`.
    """

    region: Region
    resolution: int
    points: np.ndarray
    alpha: float
    fit: float


def write_pdb(structures: Sequence[Structure], path: Path) -> None:
    """A model for each structure, and an atom for each bin, whose residue number is its place."""
    lines = []
    for number, one in enumerate(structures, 1):
        lines += [
            f"MODEL     {number:4d}",
            f"REMARK 250 REGION {one.region} BINS {one.resolution} ALPHA {one.alpha:g} "
            f"FIT {one.fit:.4f}",
        ]
        placed = np.flatnonzero(np.isfinite(one.points[:, 0]))
        points = one.points[placed]
        step = np.median(np.linalg.norm(np.diff(points, axis=0), axis=1))
        points = points / max(step / _BOND, np.abs(points).max() / _LARGEST)
        lines += [
            f"ATOM  {serial:5d}  CA  GLY A{place + 1:4d}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00"
            "           C"
            for serial, (place, (x, y, z)) in enumerate(zip(placed, points, strict=True), 1)
        ]
        lines.append("ENDMDL")
    shortest = min(np.isfinite(one.points[:, 0]).sum() for one in structures)
    lines += [f"CONECT{serial:5d}{serial + 1:5d}" for serial in range(1, shortest)]
    path.write_text("\n".join([*lines, "END\n"]), encoding="utf-8")


def read_pdb(path: PathLike) -> list[Structure]:
    """The structures of a file that `hicarn structure` wrote."""
    structures = []
    try:
        for line in (line for chunk in read_lines(path) for line in chunk):
            if found := _REMARK.match(line):
                region, size = Region(found[1], int(found[2]), int(found[3])), int(found[4])
                points = np.full((len(region.bins(size)), 3), np.nan)
                structures.append(Structure(region, size, points, *map(float, found.group(5, 6))))
            elif line.startswith("ATOM"):
                place = [float(line[at : at + 8]) for at in (30, 38, 46)]
                structures[-1].points[int(line[22:26]) - 1] = place
    except InputError:
        raise
    except (IndexError, ValueError, ZeroDivisionError):
        structures = []
    if not structures:
        raise InputError(f"{path} was not written by `hicarn structure`, so its bins are unknown.")
    return structures
