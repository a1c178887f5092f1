"""The package as users get it: in a clean environment, outside the checkout."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from uv import find_uv_bin

import hicarn_jax

pytestmark = pytest.mark.slow

STUDY = """
from hicarn_jax.config import default_config
def get_config():
    config = default_config()
    config.hic, config.loops = {"map": "demo/shallow.cool"}, {}
    return config
"""


def run(*command, cwd):
    environment = {k: value for k, value in os.environ.items() if not k.startswith("PYTHON")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_both_commands_run_with_their_weights_and_without_tensorflow(pytestconfig, tmp_path):
    """It installs the last commit, so that files which were never added are missed."""
    uv, root, programs = find_uv_bin(), pytestconfig.rootpath, tmp_path / "env" / "bin"
    run("git", "clone", "--quiet", root, "source", cwd=tmp_path)
    run(uv, "build", "--python", sys.executable, "--out-dir", "dist", "source", cwd=tmp_path)
    (package,) = tmp_path.glob("dist/*.whl")
    run(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(uv, "pip", "install", "--python", programs / "python", package, cwd=tmp_path)
    installed = run(uv, "pip", "list", "--python", programs / "python", cwd=tmp_path)
    assert "jaxlib" in installed
    assert "tensorflow" not in installed
    assert "torch" not in installed
    options = "--python", sys.executable, "--no-deps", "--target=from_git"
    run(uv, "pip", "install", *options, f"git+{root.as_uri()}", cwd=tmp_path)
    with zipfile.ZipFile(package) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info" not in name}
    assert {"hicarn_jax/py.typed", "predtad/py.typed"} <= shipped
    assert all((tmp_path / "from_git" / name).is_file() for name in shipped)

    run(programs / "hicarn", "demo", cwd=tmp_path)
    assert (tmp_path / "demo" / "demo.png").read_bytes().startswith(b"\x89PNG")
    run(programs / "hicarn", "enhance", "demo/shallow.cool", "out.hic", cwd=tmp_path)
    shallow, enhanced, truth = (
        hicarn_jax.open_map(tmp_path / name, 10_000).band("chr1", 200).counts
        for name in ("demo/shallow.cool", "out.hic", "demo/deep.rates.cool")
    )
    assert np.abs(enhanced - truth / 16).sum() < 0.3 * np.abs(shallow - truth / 16).sum()

    (tmp_path / "study.py").write_text(STUDY)
    run(programs / "predtad", "pipeline", "--config=study.py", "--workdir=study", cwd=tmp_path)
    assert "chr1\t" in next((tmp_path / "study").rglob("*.bedpe")).read_text()

    rng = np.random.default_rng(0)
    starts = np.sort(rng.integers(20_000_000, 46_000_000, 600))
    rows = (
        f"chr21\t{start}\t{start + 300}\t.\t0\t.\t{rng.lognormal(3):.1f}\t-1\t-1\t150\n"
        for start in starts
    )
    (tmp_path / "ctcf.narrowPeak").write_text("".join(rows))
    run(
        programs / "predtad",
        "predict",
        "tads",
        "--assembly=hg19",
        "--tracks=CTCF=ctcf.narrowPeak",
        cwd=tmp_path,
    )
    assert "chr21\t" in (tmp_path / "tads" / "boundaries.bed").read_text()
