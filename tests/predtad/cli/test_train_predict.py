import json
import subprocess
import sys

import pandas as pd
import pytest

import predtad
from hicarn_jax.common.intervals import read_intervals
from predtad.model.scores import count_matches


@pytest.fixture(scope="module")
def assembly(study):
    return f"--assembly={study / 'genome.sizes'}"


@pytest.fixture
def config(study, tmp_path):
    (tmp_path / "config.py").write_text(
        "from predtad.config import default_config\n"
        "def get_config():\n"
        "    config = default_config()\n"
        f"    config.data_dir = {str(study)!r}\n"
        "    config.predtad.update(assembly='genome.sizes', labels='normal.boundaries.bed',\n"
        "        tracks=('CTCF=normal.CTCF.narrowPeak',), test_chroms=(1,), folds=2, trees=30,\n"
        "        epochs=0)\n"
        "    return config\n"
    )
    return tmp_path / "config.py"


@pytest.mark.slow
def test_train_writes_a_model_that_predict_uses(run, config, study, assembly, truth, tmp_path):
    model, out = tmp_path / "model", tmp_path / "out"
    words = f"--config={config}", f"--workdir={model}", "--config.predtad.genes=genes.tsv"
    assert run("train", *words)[0] == 0
    assert json.loads((model / "metrics.json").read_text())["held_out"]["auc"] > 0.8
    assert set(read_intervals(model / "probability.bedGraph").chrom) == {"chr1"}
    assert list(pd.read_csv(model / "importance_by_track.tsv", sep="\t").track) == ["CTCF", "genes"]
    assert (model / "report.html").read_text().count("<img") == 3
    tracks = f"--tracks=ctcf={study / 'tumour.CTCF.narrowPeak'}"
    assert run("predict", out, assembly, tracks, f"--model={model}")[0] == 0
    found = count_matches(read_intervals(out / "boundaries.bed"), truth["tumour"])
    assert found > 0.6 * len(truth["tumour"])
    assert read_intervals(out / "probability.bedGraph").score.between(0, 1).sum() == 18_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("--config.predtad.lables=x", "no field predtad.lables"),
        ("--config.predtad.labels=gone.bed", "which predtad.labels names"),
        ("--config.predtad.feature_set=best", "context or paper"),
        ("--config.predtad.tracks=CTCF=gone.bed", "no file"),
        ("--config.predtad.assembly=hg37", "known by name are hg19"),
    ],
)
def test_bad_configs_get_one_line_and_leave_nothing(run, config, tmp_path, change, message):
    status, error = run("train", f"--config={config}", f"--workdir={tmp_path / 'model'}", change)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["config.py"]


@pytest.fixture(scope="module")
def folder(study, assembly, tmp_path_factory):
    """Predicted in a process of its own, which fails if it loads JAX."""
    out = tmp_path_factory.mktemp("predicted") / "my cells"
    program = (
        "import sys; from predtad.cli import main; status = main();"
        "own = {m.split('.')[1] for m in sys.modules if m.startswith('hicarn_jax.')};"
        "sys.exit(status or 'jax' in sys.modules or own != {'common'})"
    )
    inputs = f"--tracks=CTCF={study / 'normal.CTCF.narrowPeak'}", f"--genes={study / 'genes.tsv'}"
    words = ["predict", out, assembly, *inputs, "--locus=sim9", "--locus=2:1M-3M"]
    subprocess.run([sys.executable, "-c", program, *words], check=True)
    return out


@pytest.mark.slow
def test_the_files_agree_and_are_named_after_the_folder(folder):
    for name in ("boundaries.bed", "sites.bed", "probability.bedGraph"):
        assert 'name="my cells ' in (folder / name).read_text()[:60]
    table = pd.read_csv(folder / "boundaries.tsv", sep="\t")
    bed = read_intervals(folder / "boundaries.bed")
    assert table[["name", "start"]].equals(bed[["name", "start"]])
    assert list(table.probability) == pytest.approx(list(bed.score), abs=1e-3)
    report = (folder / "report.html").read_text()
    assert report.count("<img") == 2
    assert "<h2>SIM9</h2>" in report
    assert f"{len(bed)} boundaries" in report


@pytest.mark.slow
def test_a_folder_is_scored_and_edited_as_its_prediction_is(run, folder, study, genome, tmp_path):
    sample = predtad.load_sample(genome, {"CTCF": study / "normal.CTCF.narrowPeak"})
    prediction = predtad.predict(
        sample, None, predtad.load_annotation(genome, genes=study / "genes.tsv")
    )
    labels, edits = study / "normal.boundaries.bed", tmp_path / "edits.bed"
    assert run("evaluate", folder, labels, "--chroms=1,2", f"--out={tmp_path / 's.tsv'}")[0] == 0
    written = pd.read_csv(tmp_path / "s.tsv", sep="\t")
    expected = predtad.evaluate(prediction, labels, chroms=["chr1", "chr2"])
    assert list(written.ratio) == pytest.approx(list(expected.ratio), abs=1e-3)

    edits.write_text("chr1\t5000000\t7000000\tremove\nchr2\t0\t900000\tdelete\n")
    status, error = run("perturb", folder, edits, f"--out={tmp_path / 'edited'}")
    assert (status, error.count("\n")) == (0, 1)
    for name, frame in vars(predtad.perturb(prediction, edits)).items():
        written = pd.read_csv(tmp_path / "edited" / f"{name}.tsv", sep="\t")
        assert len(written)
        pd.testing.assert_frame_equal(written, frame, check_dtype=False)
    status, error = run("perturb", folder, edits, f"--out={folder}")
    assert status == 1
    assert "never overwritten" in error


def test_a_bad_locus_is_refused_and_leaves_nothing(run, study, assembly, tmp_path):
    tracks = f"--tracks=CTCF={study / 'normal.CTCF.narrowPeak'}"
    status, error = run("predict", tmp_path / "out", assembly, tracks, "--locus=RET")
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert "--genes" in error


def test_help_imports_no_heavy_library():
    program = "import sys; from predtad.cli import main; main(); sys.exit('pandas' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert all(verb in result.stdout for verb in ("train", "predict", "evaluate", "perturb"))


def test_every_public_name_loads():
    assert all(callable(getattr(predtad, name)) for name in predtad.__all__)
