"""The cell lines: three with the paper's labels, and five with Arrowhead's nested domains."""

import functools
from pathlib import Path

import pandas as pd

import predtad
from hicarn_jax.common.config_flag import load_config
from hicarn_jax.common.intervals import read_intervals
from hicarn_jax.common.tracks.placing import place
from predtad.inputs.genome import Genome
from predtad.inputs.tracks import Sample
from predtad.model.examples import Example
from predtad.workflows.workdir import load_example

CELL_LINES = ("GM12878", "MCF7", "MCF10A")
ARROWHEAD_LINES = ("GM12878", "K562", "HeLa", "HUVEC")  # NHEK, the fifth, is for testing only.
HELD_OUT = ("chr1", "chr8", "chr19")
CONFIGS = Path(__file__).parent.parent / "configs"


@functools.cache
def load_cell_line(name: str, data_dir: Path) -> Example:
    config = load_config(str(CONFIGS / f"{name.lower()}.py"))
    config.data_dir = str(data_dir)
    return load_example(config)


@functools.cache
def load_anchors(name: str, data_dir: Path) -> Sample:
    """A line's CTCF peaks, and its RAD21 peaks if it has them."""
    folder = data_dir / "epigenome" / name / "peaks"
    files = {track: file for track in ("CTCF", "RAD21") for file in folder.glob(f"{track}.*")}
    return predtad.load_sample(predtad.load_genome("hg19"), files, name=name)


def load_domains(name: str, data_dir: Path, genome: Genome) -> pd.DataFrame:
    (file,) = (data_dir / "epigenome" / name).glob("*arrowhead*")
    return place(read_intervals(file), genome, name, quiet=True)[["chrom", "start", "end"]]
