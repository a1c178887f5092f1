import logging

import pandas as pd
import pytest

import predtad
from hicarn_jax.common.verbs import dispatch
from predtad.inputs.track_files import read_sheet
from predtad.simulate import write_study


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The folder of a simulated study."""
    folder = tmp_path_factory.mktemp("study")
    write_study(folder, {f"chr{n}": 30_000_000 for n in range(1, 7)})
    return folder


@pytest.fixture(scope="session")
def genome(study):
    return predtad.load_genome(study / "genome.sizes")


@pytest.fixture(scope="session")
def samples(study, genome):
    sheet = read_sheet(study / "samples.tsv")
    return {name: predtad.load_sample(genome, files, name=name) for name, files in sheet.items()}


@pytest.fixture(scope="session")
def truth(study, genome, samples):
    return {n: predtad.load_boundaries(study / f"{n}.boundaries.bed", genome) for n in samples}


@pytest.fixture(scope="session")
def quick():
    return predtad.Settings(test_chroms=("1", "2"), folds=2, trees=60)


@pytest.fixture(scope="session")
def trained(samples, truth, quick):
    return predtad.train(samples["normal"], truth["normal"], settings=quick)


@pytest.fixture
def small():
    return predtad.load_genome({"chr1": 20_005_000, "chr2": 10_000_000, "chrY": 5_000_000})


@pytest.fixture
def bed():
    """Rows to a frame of chrom, start, end and any further columns."""
    return lambda rows, *more: pd.DataFrame(rows, columns=["chrom", "start", "end", *more])


@pytest.fixture
def run(capsys):
    """Runs a verb, and gives its exit status and what it wrote to stderr."""

    def verb(*words):
        status = dispatch("predtad", "predtad.cli", [str(word) for word in words])
        return status, capsys.readouterr().err

    return verb


@pytest.fixture(autouse=True)
def plain_logging():
    """The commands take the loggers for themselves; each test starts without that."""
    for name in ("predtad", "hicarn_jax"):
        logging.getLogger(name).handlers = []
        logging.getLogger(name).propagate = True
