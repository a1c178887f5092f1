"""What every verb shares: help, flags, configs and errors."""

import re
import subprocess
import sys

import pytest

from hicarn_jax import InputError, default_config
from hicarn_jax.common.config_flag import apply_overrides, load_config
from hicarn_jax.common.verbs import dispatch

_HELP_OF_EVERY_VERB = """
import importlib, pkgutil, sys
from hicarn_jax.common.verbs import dispatch
for package in ("hicarn_jax.cli", "predtad.cli"):
    for verb in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if not verb.name.startswith("_"):
            assert dispatch("x", package, [verb.name.replace("_", "-"), "--help"]) == 0
sys.exit(sorted({"jax", "numpy", "pandas", "tensorflow"} & set(sys.modules)) or None)
"""


def test_help_loads_no_heavy_library_and_gives_each_verb_an_example():
    done = subprocess.run(
        [sys.executable, "-c", _HELP_OF_EVERY_VERB], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    pages = done.stdout.split("usage: ")[1:]
    assert len(pages) > 15
    assert [page for page in pages if not re.search(r"\n *(hicarn|predtad) \w", page)] == []
    assert "--logtostderr" not in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("enhanse", "no verb 'enhanse'"),
        ("enhance only_one.cool", "usage: hicarn enhance SOURCE TARGET"),
        ("enhance a b --resolutoin=1", "Did you mean: resolution"),
        ("train", "--workdir"),
        ("train --workdir=w --config=missing.py", "no config file missing.py"),
        ("train --workdir=w --config.train.epoch=3", "no field train.epoch"),
        ("train --workdir=w --config.train.epochs=many", "not 'many'"),
        ("train --workdir=w --num_processes=2", "--coordinator=HOST:PORT"),
        pytest.param(
            "train --workdir=w --config.data.loader=numpy", "names no maps", marks=pytest.mark.slow
        ),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert dispatch("hicarn", "hicarn_jax.cli", words.split()) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_overrides_take_the_type_of_their_field():
    config = default_config()
    changes = {
        "data.train": "a.cool, b.hic@1+2",
        "model.blocks": "2,2,4",
        "data.augment": "false",
        "loss": "x",
    }
    with pytest.raises(InputError, match="loss"):
        apply_overrides(config, changes.items())
    assert config.data.train == ("a.cool", "b.hic@1+2")
    assert (config.model.blocks, config.data.augment) == ((2, 2, 4), False)


def test_a_mistyped_field_in_a_config_file_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import hicarn_jax\n"
        "def get_config():\n"
        "    config = hicarn_jax.default_config()\n"
        "    config.train.epoch = 3\n"
    )
    with pytest.raises(InputError, match=r'"epoch".*"epochs"'):
        load_config(str(tmp_path / "mine.py"))
