"""The three cell lines, as their configs describe them."""

from pathlib import Path

from ml_collections import ConfigDict

from hicarn_jax.common.config_flag import load_config
from predtad.fitting import Example
from predtad.workdir import load_example

CELL_LINES = ("GM12878", "MCF7", "MCF10A")
HELD_OUT = ("chr1", "chr8", "chr19")
CONFIGS = Path(__file__).parent.parent / "configs"


def cell_line_config(name: str, data_dir: Path) -> ConfigDict:
    config = load_config(str(CONFIGS / f"{name.lower()}.py"))
    config.data_dir = str(data_dir)
    return config


def load_cell_line(name: str, data_dir: Path) -> Example:
    return load_example(cell_line_config(name, data_dir))
