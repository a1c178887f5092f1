"""Edits to a genome, and where they move what lies on it."""

import dataclasses

import numpy as np

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.tables import Source, label_of
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.assemblies import SHORTEST_CHROMOSOME
from predtad.inputs.genome import Genome

REMOVE, DELETE, INVERT, DUPLICATE = ACTIONS = ("remove", "delete", "invert", "duplicate")
# With the names that callers of structural variants use.
_SPELLINGS = {action: action for action in ACTIONS} | {
    **dict.fromkeys(["del", "deletion"], DELETE),
    **dict.fromkeys(["inv", "inversion"], INVERT),
    **dict.fromkeys(["dup", "dup:tandem", "duplication"], DUPLICATE),
}


@dataclasses.dataclass(frozen=True)
class Edit:
    """`remove` takes away peaks and leaves the DNA. A duplicate follows its original."""

    chrom: str
    start: int
    end: int
    action: str

    @property
    def growth(self) -> int:
        """Of the chromosome, in base pairs."""
        return {DELETE: -1, DUPLICATE: 1}.get(self.action, 0) * (self.end - self.start)

    def holds(self, positions: np.ndarray) -> np.ndarray:
        return (positions >= self.start) & (positions < self.end)

    def move(self, positions: np.ndarray, hit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of `positions` are there afterwards, and where. Second copies come last."""
        moved = positions + np.where((positions >= self.end) & ~hit, self.growth, 0)
        every = np.arange(len(positions))
        if self.action == INVERT:
            return every, np.where(hit, self.start + self.end - positions, positions)
        if self.action == DUPLICATE:
            return np.r_[every, every[hit]], np.r_[moved, positions[hit] + self.growth]
        return every[~hit], moved[~hit]

    def origin(self, positions: np.ndarray) -> np.ndarray:
        """Where places of the edited chromosome were before."""
        if self.action == INVERT:
            return np.where(self.holds(positions), self.start + self.end - positions, positions)
        junction = self.start if self.action == DELETE else self.end
        return np.where(positions >= junction, positions - self.growth, positions)


def read_edits(source: Source, genome: Genome, action: str | None = None) -> list[Edit]:
    """In the source's order. Each row's name is its action, unless `action` is that of all."""
    label, given = label_of(source), read_intervals(source)
    if not action and "name" not in given:
        raise InputError(
            f"{label} needs each edit's action in its fourth column, or in 'action': "
            f"{listing(ACTIONS)}. Or give one for all with --action."
        )
    frame = place(given.assign(name=action) if action else given, genome, label, quiet=True)
    if len(frame) < len(given):
        row = given.drop(frame.index).iloc[0]
        raise InputError(
            f"{label}: {row.chrom}:{row.start}-{row.end} is on no chromosome of {genome.name}."
        )
    edits = []
    for chrom, start, end, word in frame[["chrom", "start", "end", "name"]].to_numpy():
        where = f"{label}: the edit at {chrom}:{start}-{end}"
        if word.strip().lower() not in _SPELLINGS:
            raise InputError(
                f"{where} has the action {word!r}, which is none of {listing(ACTIONS)}. "
                "If that column holds names, give one action for all with --action."
            )
        edit = Edit(chrom, start, min(end, genome.sizes[chrom]), _SPELLINGS[word.strip().lower()])
        if genome.sizes[chrom] + edit.growth < SHORTEST_CHROMOSOME:
            raise InputError(f"{where} leaves too little of its chromosome to predict.")
        edits.append(edit)
    return edits
