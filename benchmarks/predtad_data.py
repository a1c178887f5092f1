"""The three cell lines, as their configs describe them."""

import functools
from pathlib import Path

from hicarn_jax.common.config_flag import load_config
from predtad.model.examples import Example
from predtad.workflows.workdir import load_example

CELL_LINES = ("GM12878", "MCF7", "MCF10A")
HELD_OUT = ("chr1", "chr8", "chr19")
CONFIGS = Path(__file__).parent.parent / "configs"


@functools.cache
def load_cell_line(name: str, data_dir: Path) -> Example:
    config = load_config(str(CONFIGS / f"{name.lower()}.py"))
    config.data_dir = str(data_dir)
    return load_example(config)
