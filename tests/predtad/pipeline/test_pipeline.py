import json
import shutil
import subprocess
import sys
from pathlib import Path

import cooler
import pandas as pd
import pytest
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from predtad.pipeline.runner import Runner, Stage
from predtad.pipeline.study import run_study
from predtad.simulate import write_study

ROOT = Path(__file__).parents[3]


@pytest.fixture
def config(tmp_path):
    """A study with no Hi-C map."""
    write_study(tmp_path / "data", {f"chr{n}": 25_000_000 for n in range(1, 4)})
    predtad = {"assembly": "genome.sizes", "sheet": "samples.tsv", "sample": "normal"}
    predtad |= {"labels": "normal.boundaries.bed", "test_chroms": ("1",), "folds": 2, "trees": 10}
    predtad["epochs"] = 0
    genes = {"genes": "genes.tsv", "loci": ("SIM9",)}
    sections = {
        "predtad": predtad,
        "predict": {"samples": ("tumour",)},
        "compare": {},
        "genes": genes,
    }
    return ConfigDict({"data_dir": str(tmp_path / "data"), **sections})


@pytest.mark.slow
def test_a_rerun_does_only_what_changed(config, tmp_path):
    workdir, peaks = tmp_path / "work", tmp_path / "data" / "tumour.CTCF.narrowPeak"
    assert run_study(config, workdir) == ["predtad", "predict/tumour", "compare", "genes"]
    peaks.touch()
    assert run_study(config, workdir) == []
    config.genes.window = 500_000
    assert run_study(config, workdir) == ["genes"]
    peaks.write_text("".join(peaks.read_text().splitlines(keepends=True)[::2]))
    assert run_study(config, workdir) == ["predict/tumour", "compare", "genes"]
    # Training again gives the same model, so nothing after it needs to run.
    shutil.rmtree(workdir / "predtad")
    assert run_study(config, workdir) == ["predtad"]
    record = json.loads((workdir / "pipeline.json").read_text())
    assert record["config"]["genes"]["window"] == 500_000
    assert record["stages"]["predtad"]["settings"]["seed"] == record["seed"] == 0
    assert "lightgbm" in record["stages"]["predtad"]["versions"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"genes": {"expresion": "x"}},
            r"no field genes.expresion\. Did you mean genes.expression",
        ),
        ({"comapre": {}}, "Did you mean compare"),
        ({"genes": {"window": "far"}}, "is a length"),
        ({"genes": {"gene_sets": "gone.gmt"}}, "which genes.gene_sets names"),
        ({"genes": {"expression": "expression.tsv"}}, "tumour_vs_normal"),
        ({"genes": {"patients": "patients.tsv", "survival_column": "nope"}}, "no column nope"),
        ({"genes": {"loci": ("NOPE",)}}, "neither a gene"),
        ({"compare": {"others": ("tumor",)}}, "no sample 'tumor'"),
        ({"compare": {"called": True}}, "needs a `boundaries` row"),
        ({"predtad": {"test_chroms": ("19",)}}, "no chromosome '19'"),
        ({"hic": {"map": "gone.cool"}}, "no file"),
        ({"tads": {}}, "set hic.map"),
    ],
)
def test_mistakes_are_refused_before_any_work(config, tmp_path, fields, message):
    config.update(fields)
    with pytest.raises(InputError, match=message):
        run_study(config, tmp_path / "work")
    assert not (tmp_path / "work").exists()


def test_the_command_sets_fields_that_the_file_leaves_alone(run, tmp_path):
    words = [
        f"--config={ROOT / 'configs/demo.py'}",
        f"--workdir={tmp_path}",
        "--config.genes.window=far",
    ]
    status, error = run("pipeline", *words)
    assert (status, "--config.genes.window is a length" in error) == (1, True)


def test_a_bad_track_is_refused_before_the_maps_stages(config, tmp_path):
    bins = pd.DataFrame({"chrom": "chr1", "start": [0, 10_000], "end": [10_000, 20_000]})
    pixels = pd.DataFrame({"bin1_id": [0], "bin2_id": [1], "count": [1]})
    cooler.create_cooler(str(tmp_path / "data" / "a.cool"), bins, pixels)
    (tmp_path / "data" / "tumour.CTCF.narrowPeak").write_text("chr1\t9\t5\n")
    config.update({"hic": {"map": "a.cool"}, "tads": {}})
    with pytest.raises(InputError, match="lies before the start"):
        run_study(config, tmp_path / "work")
    assert not (tmp_path / "work").exists()


def test_a_stage_that_failed_runs_again(tmp_path):
    def attempt(settings, action):
        runner = Runner(tmp_path, {"seed": 0})
        runner.run(Stage("one", settings, [], action))
        return runner.ran

    assert attempt({"a": 1}, lambda: None) == ["one"]
    with pytest.raises(ZeroDivisionError):
        attempt({"a": 2}, lambda: 1 / 0)
    assert attempt({"a": 1}, lambda: None) == ["one"]


def test_a_workdir_of_format_1_is_up_to_date_for_its_own_release(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/predtad/saved_records/1/pipeline.json", tmp_path)
    release = json.loads((tmp_path / "pipeline.json").read_text())["written_by"].split()[1]
    monkeypatch.setattr("predtad.pipeline.runner.__version__", release)
    runner = Runner(tmp_path, {"seed": 0})
    runner.run(Stage("one", {"a": 1}, [], lambda: None))
    runner.run(Stage("two", {"a": 3}, [], lambda: None))
    assert runner.ran == ["two"]


@pytest.mark.slow
def test_the_demo_config_goes_from_reads_to_genes(tmp_path):
    command = [
        sys.executable,
        ROOT / "launch/pipeline.py",
        f"--config={ROOT / 'configs/demo.py'}",
        "--workdir=work",
    ]
    command += [
        "--config.simulate.megabases=20,8,20,20",
        "--config.predtad.test_chroms=1",
        "--config.data.train=()",
        "--config.enhance.tracks=CTCF=normal.CTCF.narrowPeak",
    ]
    subprocess.run(
        [*command, "--config.predtad.trees=40", "--config.predtad.epochs=0"],
        cwd=tmp_path,
        check=True,
    )
    record = json.loads((tmp_path / "work" / "pipeline.json").read_text())
    stages = [
        "simulate",
        "enhance",
        "check",
        "tads",
        "loops",
        "predtad",
        "predict/tumour",
        "compare",
        "genes",
    ]
    assert record["stages_of_last_run"] == stages
    for stage in ("enhance", "loops"):
        assert record["stages"][stage]["inputs"][-1].endswith("normal.CTCF.narrowPeak")
    assert record["stages"]["compare"]["inputs"][-2].endswith("calls.bed")
    assert (
        json.loads((tmp_path / "work/predtad/metrics.json").read_text())["held_out"]["auc"] > 0.75
    )
