"""Moves peaks between builds with a UCSC chain file."""

import dataclasses

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lines import read_lines
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.tables import drop_rows
from hicarn_jax.common.tracks.builds import name_of_sizes
from hicarn_jax.common.tracks.placing import check_sizes, place
from predtad.inputs.genome import Genome


@dataclasses.dataclass(frozen=True, eq=False)
class Chain:
    """Aligned blocks. `target` is where `start` lands, and `step` is -1 on the reverse strand."""

    path: str
    origin: Genome
    target_sizes: dict[str, int]
    blocks: pd.DataFrame  # chrom, start, end, chain, target_chrom, target, step

    def lift(self, frame: pd.DataFrame, genome: Genome, source: str) -> pd.DataFrame:
        """Rows whose two ends land in one chain, at about their old distance."""
        check_sizes(self.target_sizes, genome, f"the target of {self.path}")
        frame = place(frame, self.origin, f"{source} (to be lifted)")
        first = self._land(frame.chrom, frame.start.to_numpy())
        last = self._land(frame.chrom, np.maximum(frame.end - 1, frame.start).to_numpy())
        lifted = frame.reset_index(drop=True).assign(
            chrom=first.target_chrom,
            start=np.minimum(first.target, last.target),
            end=np.maximum(first.target, last.target) + 1,
        )
        width, old_width = lifted.end - lifted.start, (frame.end - frame.start).to_numpy()
        if "summit" in lifted:
            # It lands by itself, as an indel may lie between it and either end.
            given = lifted.summit.fillna(-1).to_numpy(np.int64)
            summit = self._land(frame.chrom, frame.start.to_numpy() + given)
            landed = (given >= 0) & (summit.chain == first.chain)
            lifted["summit"] = (summit.target - lifted.start).where(landed, -1)
        whole = (first.chain == last.chain) & (first.chain >= 0)
        kept = whole & (width <= 2 * old_width + 1) & (2 * width >= old_width)
        return drop_rows(lifted, ~kept, source, f"{self.path} does not lift")

    def _land(self, chroms: pd.Series, positions: np.ndarray) -> pd.DataFrame:
        def key(names: pd.Series, at: np.ndarray) -> np.ndarray:
            return (self.origin.chrom_numbers(names) << 40) + at

        starts = key(self.blocks.chrom, self.blocks.start.to_numpy())
        order, requested = np.argsort(starts, kind="stable"), key(chroms, positions)
        index = order[np.maximum(np.searchsorted(starts[order], requested, side="right") - 1, 0)]
        block, offset = self.blocks.iloc[index].reset_index(drop=True), requested - starts[index]
        inside = (offset >= 0) & (offset < block.end - block.start)
        return block.assign(
            target=block.target + block.step * offset, chain=block.chain.where(inside, -1)
        )


def read_chain(path: PathLike) -> Chain:
    blocks: list[tuple[str, int, int, int, str, int, int]] = []
    sizes, target_sizes, chain = {}, {}, -1
    try:
        for words in (line.split() for lines in read_lines(path) for line in lines):
            if not words or words[0].startswith("#"):
                continue
            if words[0] == "chain":
                chrom, size, _, start, _, to_chrom, to_size, strand, to_start = words[2:11]
                sizes[chrom], target_sizes[to_chrom] = int(size), int(to_size)
                here, there, chain = int(start), int(to_start), chain + 1
                continue
            length, skip_here, skip_there = map(int, [*words, "0", "0"][:3])
            target, step = (there, 1) if strand == "+" else (int(to_size) - 1 - there, -1)
            blocks.append((chrom, here, here + length, chain, to_chrom, target, step))
            here, there = here + length + skip_here, there + length + skip_there
    except InputError:
        raise
    except (ValueError, UnboundLocalError):
        blocks = []
    if not blocks:
        raise InputError(f"{path} is not a chain file, such as UCSC's hg38ToHg19.over.chain.gz.")
    columns = ["chrom", "start", "end", "chain", "target_chrom", "target", "step"]
    origin = Genome(name_of_sizes(sizes) or "the chain's first genome", sizes)
    return Chain(str(path), origin, target_sizes, pd.DataFrame(blocks, columns=columns))
