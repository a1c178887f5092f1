"""The verbs, and what a fault leaves behind."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from tqdm import tqdm

import hicarn_jax
from hicarn_jax.common.output import atomic_file
from hicarn_jax.inference.enhancer import as_enhancer
from hicarn_jax.training.checkpoint import PRETRAINED
from tests.maps import load_cool, reads, save_cool, triplets


@pytest.fixture
def hicarn(hicarn, enhancer, small, monkeypatch):
    """With a map at hand, and the default model compiled already."""
    monkeypatch.setattr(
        "hicarn_jax.inference.enhance_file.as_enhancer",
        lambda model, tiles: as_enhancer(enhancer if model == "multiscale" else model, tiles),
    )
    shutil.copy(small.path, "in.cool")
    return hicarn


def test_simulate_thin_and_enhance(hicarn):
    assert hicarn("simulate", "deep.mcool", "--megabases=2,1", "--norates")[0] == 0
    assert hicarn("downsample", "deep.mcool", "thin.hic", "--ratio=8", "--seed=3")[0] == 0
    status, out, _ = hicarn("enhance", "thin.hic", "out.cool", "--depth_factor=8", "--integer")
    assert (status, "2 chromosome(s) enhanced at 10000 bp" in out) == (0, True)
    deep = load_cool("deep.mcool::resolutions/10000")
    assert load_cool("out.cool").sum() == pytest.approx(deep.sum(), rel=0.03)


@pytest.mark.slow
def test_a_config_sets_the_flags_that_are_not_given(hicarn, small, tmp_path):
    shutil.copytree(PRETRAINED / "multiscale", tmp_path / "study" / "mine")
    (tmp_path / "config.py").write_text(
        "import hicarn_jax\n"
        "def get_config():\n"
        "    config = hicarn_jax.default_config()\n"
        "    config.data_dir, config.enhance.model = 'study', 'mine'\n"
        "    config.enhance.depth_factor, config.enhance.max_distance = 5.0, 300_000\n"
        "    return config\n"
    )
    assert (
        hicarn("enhance", "in.cool", "out.cool", "--config=config.py", "--depth_factor=2")[0] == 0
    )
    record = hicarn_jax.open_map("out.cool").enhancement
    assert (record.model, record.depth_factor, record.max_distance) == (
        "multiscale (mine)",
        2,
        300_000,
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.cool old.cool", "no file absent.cool"),
        (". old.cool", "is a folder"),
        ("in.cool in.cool", "never overwritten"),
        ("in.cool link.cool", "never overwritten"),
        ("in.cool out.txt", "End it in"),
        ("absent.cool nowhere/out.cool", "cannot write in nowhere"),
        ("in.cool old.cool --chroms=chr9", "no chromosome 'chr9'"),
        ("in.cool old.cool --resolution=15000", "no 15000 bp map"),
        ("in.cool old.cool --resolution=-1", "positive"),
        ("in.cool old.cool --resolution=200000", "is for bins of 1000 to 100000 bp"),
        ("in.cool old.cool --resolution=100000", "nothing to enhance"),
        ("in.cool old.cool --max_distance=200", "in base pairs"),
        ("in.cool old.cool --depth_factor=0", "positive"),
        ("in.cool old.cool --model=best", "no model 'best'"),
        ("balanced.cool old.cool", "not raw counts"),
        ("long.txt old.cool --max_distance=200000000 --chroms=1", "over the limit"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(hicarn, small, tmp_path, words, message):
    save_cool("balanced.cool", small.matrix / 3, {"chr1": 1_200_000})
    (tmp_path / "long.txt").write_text("0 0 1\n10000 240000000 1\n")
    (tmp_path / "old.cool").write_text("an earlier result")
    (tmp_path / "link.cool").symlink_to("in.cool")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, errors = hicarn("enhance", *words.split())
    (line,) = (line for line in errors.splitlines() if line.strip() and "Enhancing" not in line)
    assert (status, message in line) == (1, True), line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_progress_is_shown(hicarn, monkeypatch):
    def at_once(**options):
        return tqdm(**options | {"delay": 0, "mininterval": 0})

    monkeypatch.setattr("hicarn_jax.inference.enhance_file.tqdm", at_once)
    assert "Enhancing: 100%" in hicarn("enhance", "in.cool", "out.cool")[2]


def test_text_maps_work_in_the_other_verbs(hicarn, small, tmp_path):
    """The dump stops short of the chromosome's end, and its values are balanced."""
    (tmp_path / "a.txt").write_text(triplets(np.triu(small.matrix[:110, :110]) / 3))
    cut = np.pad(small.matrix[:110, :110] / 3, (0, 10))
    save_cool("a.cool", cut, {"chr1": 1_200_000})
    said = ("--chroms=chr1", "--resolution=10000")
    assert hicarn("tads", "a.txt", "text.bed", *said)[0] == 0
    save_cool("b.cool", cut[:110, :110], {"chr1": 1_100_000})
    assert hicarn("tads", "b.cool", "cool.bed")[0] == 0
    assert (tmp_path / "text.bed").read_text() == (tmp_path / "cool.bed").read_text()
    status, out, _ = hicarn("evaluate", "a.txt", "--truth=a.cool", "--out=scores", *said)
    assert (status, "1.000" in out) == (0, True)
    drawn = hicarn(
        "plot", "a.txt", "a.cool", "--region=chr1:0-1M", "--out=a.png", said[1], "--dpi=40"
    )
    assert drawn[0] == 0


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_folder(hicarn, tmp_path):
    (tmp_path / "locked").mkdir(mode=0o555)
    assert "Permission denied" in hicarn("enhance", "in.cool", "locked/out.cool")[2]


_FULL_DISK = """
import resource, sys
from hicarn_jax.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop()),) * 2)
sys.exit(main())
"""


@pytest.mark.slow
@pytest.mark.parametrize(("name", "room"), [("old.cool", 5000), ("old.hic", 600_000)])
def test_a_full_disk_leaves_the_old_output(tmp_path, tmp_path_factory, name, room):
    """A limit on the size of files fails a write as a full disk does."""
    (tmp_path / name).write_text("an earlier result")
    noise = reads(np.full((1200, 1200), 1000))
    source = save_cool(tmp_path_factory.mktemp("deep") / "in.cool", noise, {"c": 12_000_000})
    words = ["downsample", source, tmp_path / name, "--ratio=1", str(room)]
    done = subprocess.run(
        [sys.executable, "-c", _FULL_DISK, *words], capture_output=True, text=True
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert f"cannot write {tmp_path / name}" in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        name: "an earlier result"
    }


_HALF_WRITTEN = """
import sys, types
from absl import flags
from hicarn_jax.common.output import atomic_file
from hicarn_jax.common.verbs import run_verb

def main(target):
    with atomic_file(target) as scratch:
        scratch.write_text("half")
        print(flush=True)
        sys.stdin.read()

run_verb("write", types.SimpleNamespace(FLAGS=flags.FlagValues(), main=main), sys.argv[1:])
"""


@pytest.mark.parametrize("kill", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_leaves_the_old_output(tmp_path, kill):
    target = tmp_path / "old [1].cool"
    target.write_text("an earlier result")
    command = [sys.executable, "-c", _HALF_WRITTEN, target]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with atomic_file(target) as scratch:
            scratch.write_text("a whole result")
        assert len(list(tmp_path.iterdir())) == 2, "a live run keeps its scratch folder"
        process.send_signal(kill)
        process.wait()
    assert target.read_text() == "a whole result"
    if kill == signal.SIGKILL:
        with atomic_file(target) as scratch:
            scratch.write_text("the next result")
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.slow
def test_the_compilation_cache_changes_nothing_even_if_damaged(small, tmp_path):
    def run(home):
        kept = {name: value for name, value in os.environ.items() if not name.startswith("JAX_")}
        done = subprocess.run(
            [sys.executable, "-m", "hicarn_jax", "enhance", small.path, tmp_path / "out.cool"],
            env={**kept, "HOME": str(home), "XDG_CACHE_HOME": str(home)},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "cache" in done.stderr) == (0, False), done.stderr
        return load_cool(tmp_path / "out.cool")

    compiled = run(tmp_path)
    programs = list(tmp_path.rglob("*-cache"))
    assert programs
    for program in programs:
        program.write_bytes(b"cut short")
    np.testing.assert_array_equal(run(tmp_path), compiled)
    np.testing.assert_array_equal(run(small.path / "unwritable"), compiled)
