"""Which real tracks are refused under their own names, and under wrong ones.

python -m benchmarks.predtad_wrong_files DATA_DIR
"""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import predtad
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.tracks.checks import check_on_motifs, check_shape
from hicarn_jax.common.tracks.files import track_name
from hicarn_jax.common.tracks.motifs import read_motifs
from hicarn_jax.common.tracks.peaks import Peaks
from hicarn_jax.common.tracks.placing import place


def refused(check: Callable[..., object], *arguments: Any, **options: Any) -> bool:
    try:
        check(*arguments, **options)
    except InputError:
        return True
    return False


def main(folder: Path) -> None:
    genome = predtad.load_genome("hg19", folder / "annotation/hg19.gap.tsv.gz")
    motifs = read_motifs(folder / "annotation/hg19.ctcf_motifs.bed.gz", genome)
    rows = []
    for path in sorted(folder.glob("*/peaks/*")):
        name, peaks = track_name(path.name.split(".")[0]), read_intervals(path)
        kind = "mark" if name[:2] in ("H3", "H4") else "other"
        as_ctcf = refused(check_shape, "CTCF", peaks, "")
        off_motifs = refused(check_on_motifs, Peaks.pool([peaks]).sites, motifs, "")
        rows.append(
            {
                "kind": "CTCF or cohesin" if name in ("CTCF", "RAD21", "SMC3") else kind,
                "files": 1,
                "as itself": refused(check_shape, name, peaks, "")
                or refused(place, peaks, genome, "", mapped=True),
                "as CTCF": as_ctcf,
                "as CTCF, with motifs": as_ctcf or off_motifs,
                "as H3K27ac": refused(check_shape, "H3K27ac", peaks, ""),
            }
        )
    print(pd.DataFrame(rows).groupby("kind").sum().to_string())
    mouse = [refused(check_shape, "CTCF", read_intervals(p), "") for p in folder.glob("mouse/*")]
    print(f"Mouse CTCF: {sum(mouse)} of {len(mouse)} refused.")
    for build, file in (
        ("hg19", "MCF10A/peaks/CTCF.narrowPeak.gz"),
        ("hg38", "formats/MCF10A_CTCF_hg38.narrowPeak.gz"),
    ):
        sites = Peaks.pool([read_intervals(folder / file)]).sites
        own = [part for _, part in sites[sites.chrom.isin(motifs.chrom)].groupby("chrom")]
        count = sum(refused(check_on_motifs, part, motifs, "") for part in own)
        print(f"Single chromosomes of {build}, at hg19's motifs: {count} of {len(own)} refused.")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(Path(sys.argv[1], "epigenome"))
